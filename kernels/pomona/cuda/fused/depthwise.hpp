// The three passes of a bf16 depthwise convolution, in place of the shared functors, whose loads each wait for the
// last.
//
// A thread takes a patch of pixels and a few channels. It first issues every load of the patch's window, with no branch
// between them, and then works from registers. Overlapping windows meet in the cache.
#pragma once

#include <algorithm>
#include <climits>
#include <numeric>

#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/fused/pairs.hpp"
#include "pomona/cuda/fused/ramp.hpp"
#include "pomona/cuda/traversals.hpp"
#include "pomona/math/depthwise.hpp"

namespace pomona::cuda::fused {

/// Some channels of a rectangle of pixels, in registers.
template <int height, int width, int lanes>
class Rectangle {
 public:
  POMONA_DEVICE Rectangle(const Shape& map, Position corner, int channel)
      : extent_(map.extents[0]),
        top_(corner.y),
        left_(corner.x),
        channels_(map.channels),
        first_((Index{corner.image * extent_.height + top_} * extent_.width + left_) * channels_ + channel) {}

  /// Calls visit(y, x, address in `map`, whether that pixel exists).
  template <class T, class Visit>
  POMONA_DEVICE void for_each(T* map, Visit visit) const {
    T* row = map + first_;
#pragma unroll
    for (int y = 0; y < height; ++y, row += Index{extent_.width} * channels_) {
#pragma unroll
      for (int x = 0; x < width; ++x) {
        visit(y, x, in_row(row, x, channels_), within(top_ + y, extent_.height) & within(left_ + x, extent_.width));
      }
    }
  }

  /// Zeros outside the map.
  POMONA_DEVICE void load(const Bf16* map, Pairs<lanes> (&values)[height][width]) const {
    for_each(map,
             [&](int y, int x, const Bf16* from, bool exists) { values[y][x] = Pairs<lanes>::load(from, exists); });
  }

 private:
  POMONA_DEVICE static int within(unsigned i, unsigned side) { return i < side ? 1 : 0; }

  Extent extent_;
  int top_, left_, channels_;
  Index first_;
};

/// A patch of a pass's destination, and the window of its source that it reads. Both fit in 168 registers.
template <int Size, int Stride, math::ConvPass pass>
struct DepthwisePatch {
  static constexpr bool forward = pass == math::ConvPass::forward;
  static constexpr int lanes = Size == 3 ? 4 : 2;
  static constexpr int height = forward && Stride == 2 ? 2 : 4;
  static constexpr int width = 8 / lanes;

  template <int side>
  using Axis = math::DepthwiseAxis<Size, Stride, pass, side>;
  using Own = Rectangle<height, width, lanes>;
  using Window = Rectangle<Axis<height>::sources, Axis<width>::sources, lanes>;

  static Extent grid(const Shape& destination) {
    return {divide_up(destination.extents[0].height, height), divide_up(destination.extents[0].width, width)};
  }

  Position place;  ///< In the grid of patches.
  int channel;

  POMONA_DEVICE Own in(const Shape& destination) const {
    return Own(destination, Position{0, place.image, place.y * height, place.x * width}, channel);
  }

  /// Calls visit(y, x, tap, source value) for each product of each pixel.
  template <class Visit>
  POMONA_DEVICE void for_each_tap(const Shape& shape, const Bf16* source, Visit visit) const {
    Pairs<lanes> window[Axis<height>::sources][Axis<width>::sources];
    const Position corner{0, place.image, Axis<height>::first_source(place.y), Axis<width>::first_source(place.x)};
    Window(shape, corner, channel).load(source, window);
#pragma unroll
    for (int row = 0; row < Axis<height>::sources; ++row) {
#pragma unroll
      for (int column = 0; column < Axis<width>::sources; ++column) {
        const Vector<lanes> value = window[row][column].widened();
#pragma unroll
        for (int i = 0; i < height * width; ++i) {
          const int down = Axis<height>::tap(i / width, row);
          const int across = Axis<width>::tap(i % width, column);
          if (down >= 0 && across >= 0) visit(i / width, i % width, down * Size + across, value);
        }
      }
    }
  }
};

template <int Size, int Stride, math::ConvPass pass>
class DepthwiseBlock {
  using Patch = DepthwisePatch<Size, Stride, pass>;
  using Kernel = math::DepthwiseConvolve<Bf16, float, Size, Stride, pass>;
  static constexpr int lanes = Patch::lanes;

 public:
  static constexpr int threads = 128;
  static constexpr int resident_blocks = 3;

  /// Where there are many channels, a block keeps to a band of them, so that its warps share weights and windows.
  explicit DepthwiseBlock(const Kernel& kernel) : kernel_(kernel), activate_(Ramp::of(kernel.activation)) {
    const Shape& to = destination();
    const Extent grid = Patch::grid(to);
    const int per_pixel = to.channels / lanes;
    across_ = per_pixel % 16 == 0 ? std::gcd(per_pixel, warp_size) : per_pixel;
    count_ = static_cast<int>(to.batch * grid.area() * per_pixel);
    by_band_ = Divisor(across_);
    by_row_ = Divisor(grid.width);
    by_plane_ = Divisor(grid.height);
    by_image_ = Divisor(per_pixel / across_);
  }

  Index blocks() const { return divide_up(count_, threads); }

  POMONA_DEVICE void operator()() const {
    const int index = block_index() * threads + thread_index();
    if (index >= count_) return;
    const auto [place, member] = by_band_.divide(index);
    const auto [line, column] = by_row_.divide(place);
    const auto [plane, row] = by_plane_.divide(line);
    const auto [image, band] = by_image_.divide(plane);
    convolve(Patch{Position{0, image, row, column}, (band * across_ + member) * lanes});
  }

 private:
  POMONA_HD const Shape& source() const { return Patch::forward ? kernel_.geometry.input : kernel_.geometry.output; }
  POMONA_HD const Shape& destination() const {
    return Patch::forward ? kernel_.geometry.output : kernel_.geometry.input;
  }

  POMONA_DEVICE void convolve(const Patch& patch) const {
    Vector<lanes> sums[Patch::height][Patch::width];
    const Vector<lanes> bias = kernel_.bias ? Lanes<lanes>::load(kernel_.bias + patch.channel) : Vector<lanes>(0);
#pragma unroll
    for (int i = 0; i < Patch::height * Patch::width; ++i) sums[i / Patch::width][i % Patch::width] = bias;
    const float* filter = kernel_.packed_filter + patch.channel;
    const auto channels = static_cast<unsigned>(source().channels);
    patch.for_each_tap(source(), kernel_.source, [&](int y, int x, int tap, const Vector<lanes>& value) {
      sums[y][x] += value * Lanes<lanes>::load(filter + std::size_t{channels} * tap);
    });

    const auto own = patch.in(destination());
    if (kernel_.residual) {
      Pairs<lanes> residuals[Patch::height][Patch::width];
      own.load(kernel_.residual, residuals);
#pragma unroll
      for (int i = 0; i < Patch::height * Patch::width; ++i) {
        sums[i / Patch::width][i % Patch::width] += residuals[i / Patch::width][i % Patch::width].widened();
      }
    }
    if (kernel_.activation != Activation::none) {
#pragma unroll
      for (auto& row : sums) {
#pragma unroll
        for (Vector<lanes>& sum : row) sum = activate_(sum);
      }
    }
    own.for_each(kernel_.destination, [&](int y, int x, Bf16* to, bool exists) {
      const auto result = Pairs<lanes>::rounded(sums[y][x]);
      if (exists) result.store(to);
    });
  }

  Kernel kernel_;
  Ramp activate_;
  int across_, count_;
  Divisor by_band_, by_row_, by_plane_, by_image_;
};

/// A block takes one band of channels, and one chunk's share of an image's patches. Its teams take turns at those.
template <int Size, int Stride>
class DepthwiseFilterGradientBlock {
  using Patch = DepthwisePatch<Size, Stride, math::ConvPass::forward>;
  using Kernel = math::SumDepthwiseFilterGradient<Bf16, float, Size, Stride>;
  static constexpr int lanes = Patch::lanes;
  static constexpr int taps = Size * Size;

 public:
  static constexpr int threads = 128;
  static constexpr int resident_blocks = 3;

  struct Shared {
    alignas(16) float sums[taps][threads * lanes];
  };

  /// Bands change the rounding, so they follow from the shape alone: they narrow to one sector if an H100 is not full.
  explicit DepthwiseFilterGradientBlock(const Kernel& kernel)
      : kernel_(kernel), chunks_(math::Chunk::per_plane(kernel.shape, 0)) {
    const Extent grid = Patch::grid(kernel.geometry.output);
    const int per_pixel = kernel.shape.channels / lanes;
    for (int most_channels = 64; most_channels >= 16 && blocks() < 2 * 132; most_channels /= 2) {
      bands_ = divide_up(kernel.shape.channels, most_channels);
    }
    across_ = divide_up(per_pixel, bands_);
    patches_ = static_cast<int>(grid.area());
    by_row_ = Divisor(grid.width);
  }

  Index blocks() const { return Index{kernel_.shape.batch} * chunks_ * bands_; }

  POMONA_DEVICE void operator()(Shared& shared) const {
    const int chunk = block_index() / bands_;
    const int width = across_ * lanes;
    const int first_channel = block_index() % bands_ * width;
    const int channels = kernel_.shape.channels;
    const int teams = threads / across_;
    const int team = thread_index() / across_;
    const int channel = first_channel + thread_index() % across_ * lanes;
    const int share = divide_up(patches_, chunks_);
    const int first = chunk % chunks_ * share;
    const int end = team < teams && channel < channels ? math::at_most(first + share, patches_) : 0;
    const int image = chunk / chunks_;
    Vector<lanes> sums[taps] = {};
#pragma unroll 1
    for (int index = first + team; index < end; index += teams) {
      const auto [row, column] = by_row_.divide(index);
      add(Patch{Position{0, image, row, column}, channel}, sums);
    }
#pragma unroll
    for (int tap = 0; tap < taps; ++tap) Lanes<lanes>::store(&shared.sums[tap][thread_index() * lanes], sums[tap]);
    sync_block();

    if (team >= teams || channel >= channels) return;
    for (int tap = team; tap < taps; tap += teams) {
      const float* own = &shared.sums[tap][channel - first_channel];
      Vector<lanes> total(0);
#pragma unroll 4
      for (int other = 0; other < teams; ++other, own += width) total += Lanes<lanes>::load(own);
      Lanes<lanes>::store(kernel_.partials + (Index{chunk} * taps + tap) * channels + channel, total);
    }
  }

 private:
  POMONA_DEVICE void add(const Patch& patch, Vector<lanes> (&sums)[taps]) const {
    Pairs<lanes> dy[Patch::height][Patch::width];
    patch.in(kernel_.geometry.output).load(kernel_.output_gradient, dy);
    patch.for_each_tap(kernel_.geometry.input, kernel_.input, [&](int y, int x, int tap, const Vector<lanes>& value) {
      sums[tap] += value * dy[y][x].widened();
    });
  }

  Kernel kernel_;
  int chunks_, bands_ = 0, across_, patches_;
  Divisor by_row_;
};

/// What the blocks above do not suit is left to the functor, one channel a thread.
template <class Block, class Kernel>
void enqueue_depthwise(const Stream& stream, const Kernel& kernel, bool suits = true) {
  const Shape& input = kernel.geometry.input;
  if (suits && input.levels == 1 && input.channels % 4 == 0 && input.elements() / 2 < INT_MAX - Block::threads) {
    const Block block(kernel);
    stream.launch(block.blocks(), block);
  } else {
    const auto loop = LoopFor<Kernel, false>::over(kernel);
    stream.launch(loop.blocks, Alone<LoopFor<Kernel, false>>{loop});
  }
}

template <int Size, int Stride, math::ConvPass pass>
void enqueue(const Stream& stream, const math::DepthwiseConvolve<Bf16, float, Size, Stride, pass>& kernel) {
  enqueue_depthwise<DepthwiseBlock<Size, Stride, pass>>(stream, kernel, Ramp::can_be(kernel.activation));
}

template <int Size, int Stride>
void enqueue(const Stream& stream, const math::SumDepthwiseFilterGradient<Bf16, float, Size, Stride>& kernel) {
  enqueue_depthwise<DepthwiseFilterGradientBlock<Size, Stride>>(stream, kernel);
}

}  // namespace pomona::cuda::fused
