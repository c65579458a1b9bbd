// What becomes of a convolution's sums, in every family of kernels:
//
//   destination = activate(sum + bias + residual + coarse), or 0 where relu_output is not positive
//
// The sums first pass through shared memory, so that a warp reads and writes whole runs of channels.
#pragma once

#include <cstdint>
#include <type_traits>

#include "pomona/cuda/conv/work.hpp"

namespace pomona::cuda {

/// A line holds the first half of each piece, and then the second halves, so that neighbouring threads read
/// neighbouring banks. `padding` spreads the lines that a warp writes at once over the banks.
template <int rows, int columns, int padding>
struct StagedSums {
  static constexpr int half = piece_size / 2;
  static_assert(padding >= half);

  alignas(16) float lines[rows][columns + padding];

  POMONA_DEVICE float& at(unsigned row, unsigned column) {
    return lines[row][column / half % 2 * (columns / 2 + half) + column / piece_size * half + column % half];
  }

  template <int lanes>
  POMONA_DEVICE Vector<lanes> read(int row, int column) {
    if constexpr (lanes == 1) {
      return at(row, column);
    } else {
      const Vector<half> halves[] = {Lanes<half>::load(&at(row, column)), Lanes<half>::load(&at(row, column + half))};
      return each_lane<Vector<lanes>>([&](int i) { return halves[i / half].lanes[i % half]; });
    }
  }
};

/// Adjacent channels as they lie in memory. Pairs of bf16 stay packed, which halves their registers and conversions.
template <class T, int lanes>
struct Stored {
  static constexpr bool paired = std::is_same_v<T, Bf16> && lanes > 1;
  using Word = std::conditional_t<paired, std::uint32_t, T>;
  using Words = Packet<Word, paired ? lanes / 2 : lanes>;

  Words words;

  POMONA_DEVICE static Stored load(const void* from) { return {load_aligned<Words>(from)}; }

  POMONA_DEVICE static Stored rounded(const Vector<lanes>& value) {
    return {each_lane<Words>([&](int i) {
      if constexpr (paired) {
        return round_pair(value.lanes[2 * i], value.lanes[2 * i + 1]);
      } else {
        return static_cast<T>(value.lanes[i]);
      }
    })};
  }

  POMONA_DEVICE Stored or_zero(bool keep) const {
    return {each_lane<Words>([&](int i) { return keep ? words.lanes[i] : Word{}; })};
  }

  POMONA_DEVICE Vector<lanes> value() const {
    return each_lane<Vector<lanes>>([&](int i) {
      if constexpr (paired) {
        const std::uint32_t word = i % 2 == 0 ? words.lanes[i / 2] << 16 : words.lanes[i / 2] & 0xffff0000U;
        float number = 0;
        std::memcpy(&number, &word, sizeof number);
        return number;
      } else {
        return static_cast<float>(words.lanes[i]);
      }
    });
  }
};

/// One thread's part. A team's threads stand in lines across `columns` columns, and each keeps to `lanes` of them.
/// It takes several rows at a time, and branches once for them all: few warps are there to hide a branch's delay.
template <class Out, int lanes, int columns>
class ConvEpilogue {
  using Value = Vector<lanes>;

 public:
  static constexpr int across = columns / lanes;
  static constexpr int down = team_threads / across;

  /// What a result needs from other maps. The residual may be the destination, so the compiler cannot move its loads
  /// above stores: callers fetch several of these before they finish the first.
  struct Fetched {
    Target target;
    Stored<Out, lanes> residual{};
    Stored<Bf16, lanes> other{};
  };

  POMONA_DEVICE ConvEpilogue(const math::Convolve<Bf16, float, Out>& kernel, int first_channel, int member)
      : kernel_(kernel),
        channels_(kernel.gather.destination().channels),
        first_channel_(first_channel),
        member_(member),
        inside_(first_channel + column() < channels_),
        channel_(inside_ ? first_channel + column() : 0) {
    if (kernel.bias) bias_ = WideLanes<lanes>::load(kernel.bias + channel_);
  }

  POMONA_DEVICE int row(int turn) const { return static_cast<int>(member_ / across) + turn * down; }
  POMONA_DEVICE int column() const { return static_cast<int>(member_ % across * lanes); }

  /// Reads what `count` rows need, from residual_of(i) and other_of(i).
  template <int count, class ResidualOf, class OtherOf>
  POMONA_DEVICE void fetch(Fetched (&fetched)[count], ResidualOf residual_of, OtherOf other_of) const {
    if (kernel_.residual) {
#pragma unroll
      for (int i = 0; i < count; ++i) fetched[i].residual = Stored<Out, lanes>::load(residual_of(i));
    }
    if (other_) {
#pragma unroll
      for (int i = 0; i < count; ++i) fetched[i].other = Stored<Bf16, lanes>::load(other_of(i));
    }
  }

  /// From the maps themselves. What will not be stored reads the first pixel or channel.
  template <int count>
  POMONA_DEVICE void fetch(Fetched (&fetched)[count]) const {
    fetch(
        fetched, [&](int i) { return at(kernel_.residual, math::at_least(fetched[i].target.pixel, 0)); },
        [&](int i) { return at(other_, fetched[i].target.other_pixel); });
  }

  /// Finishes `count` rows, whose sums are sum_of(i).
  template <int count, class SumOf>
  POMONA_DEVICE void finish(const Fetched (&fetched)[count], SumOf sum_of) {
    Value values[count];
    const auto for_each = [&](auto change) {
#pragma unroll
      for (int i = 0; i < count; ++i) change(values[i], fetched[i]);
    };
#pragma unroll
    for (int i = 0; i < count; ++i) values[i] = sum_of(i) + bias_;
    if (kernel_.residual) for_each([](Value& value, const Fetched& own) { value += own.residual.value(); });
    if (kernel_.extras.coarse) for_each([](Value& value, const Fetched& own) { value += own.other.value(); });
    if (kernel_.activation == Activation::relu) {
      for_each([](Value& value, const Fetched& /*own*/) { value = math::activate(Activation::relu, value); });
    } else if (kernel_.activation != Activation::none) {
      for_each([&](Value& value, const Fetched& /*own*/) { value = math::activate(kernel_.activation, value); });
    }
    if (kernel_.extras.relu_output) {
      for_each([](Value& value, const Fetched& own) {
        value = math::activation_gradient(Activation::relu, own.other.value(), value);
      });
    }
    Stored<Out, lanes> results[count];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      results[i] = Stored<Out, lanes>::rounded(values[i]);
      const int pixel = fetched[i].target.pixel;
      if (inside_ && pixel >= 0) store_aligned(at(kernel_.destination, pixel), results[i].words);
    }
    if (!kernel_.extras.moments) return;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const Value stored = results[i].or_zero(fetched[i].target.pixel >= 0).value();
      sums_ += stored;
      squares_ += stored * stored;
    }
  }

  /// Writes the moments of all that the team has finished since the last call. `scratch` is shared memory, which
  /// must be free, and is free again after a barrier.
  template <class Team, class Scratch>
  POMONA_DEVICE void write_moments(int chunk, Team team, Scratch& scratch) {
    static_assert(sizeof scratch >= sizeof(float[down][2][columns]));
    auto& lines = reinterpret_cast<float(&)[down][2][columns]>(scratch);
    WideLanes<lanes>::store(&lines[row(0)][0][column()], sums_);
    WideLanes<lanes>::store(&lines[row(0)][1][column()], squares_);
    sums_ = squares_ = Value(0);
    team.sync();
    for (unsigned i = member_; i < 2 * columns; i += team_threads) {
      float total = 0;
#pragma unroll
      for (int line = 0; line < down; ++line) total += lines[line][i / columns][i % columns];
      const int own = first_channel_ + static_cast<int>(i % columns);
      if (own < channels_) kernel_.extras.moments[(Index{chunk} * 2 + i / columns) * channels_ + own] = total;
    }
  }

 private:
  template <class T>
  POMONA_DEVICE T* at(T* map, int pixel) const {
    return in_row(map + channel_, pixel, channels_);
  }

  const math::Convolve<Bf16, float, Out>& kernel_;
  const Bf16* other_ = kernel_.extras.coarse ? kernel_.extras.coarse : kernel_.extras.relu_output;
  int channels_;
  int first_channel_;
  unsigned member_;
  bool inside_;
  unsigned channel_;
  Value bias_{0};
  Value sums_{0};
  Value squares_{0};
};

}  // namespace pomona::cuda
