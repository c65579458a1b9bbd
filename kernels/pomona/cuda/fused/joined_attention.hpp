// The kernels of math/joined_attention.hpp. The joined map exists only in shared memory, a run of pixels at a time.
#pragma once

#include <bit>

#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/fused/block_sums.hpp"
#include "pomona/cuda/stream.hpp"
#include "pomona/math/activation.hpp"
#include "pomona/math/joined_attention.hpp"
#include "pomona/math/l2_norm.hpp"

namespace pomona::cuda::fused {

/// A block takes one window of one branch. The branches come in order, so the largest windows start first.
template <class Real>
struct SummarizeBlock {
  static constexpr int threads = VectorProduct::threads;
  static constexpr int resident_blocks = 2;
  using Kernel = math::Summarize<Bf16, Real>;

  struct Shared {
    typename ColumnTotals<threads>::Shared totals;
    alignas(16) float means[math::most_joined_channels];
  };

  Kernel kernel;
  ColumnTotals<threads> total_columns{kernel.shape.channels};

  POMONA_HD int blocks(int branch) const {
    const math::PoolWindows& windows = kernel.branches[branch].windows;
    return kernel.shape.batch * windows.down.windows * windows.across.windows;
  }

  POMONA_DEVICE void operator()(Shared& shared) const {
    int pixel = block_index();
    int branch = 0;
    while (pixel >= blocks(branch)) pixel -= blocks(branch++);
    const math::PoolWindows& windows = kernel.branches[branch].windows;
    const int line = pixel / windows.across.windows;
    const math::Span rows = windows.down.cells_of(line % windows.down.windows);
    const math::Span columns = windows.across.cells_of(pixel % windows.across.windows);
    const int corner =
        (line / windows.down.windows * windows.map.height + rows.begin) * windows.map.width + columns.begin;
    const int area = rows.length() * columns.length();
    total_columns(
        shared.totals, area,
        [&](int cell, int channel) {
          const int source = corner + cell / columns.length() * windows.map.width + cell % columns.length();
          return Pairs<4>::load(in_row(kernel.x + channel, source, kernel.shape.channels)).widened();
        },
        [&](int channel, float total) { shared.means[channel] = total / static_cast<float>(area); });

    const Layer& layer = kernel.branches[branch].layer;
    Bf16* summary = kernel.branches[branch].summary + Index{pixel} * layer.outputs;
    for (int first = 0; first < layer.outputs; first += slab_width) {
      VectorProduct::rectified(layer, first, shared.means, [&](int output, float value) {
        if (output < layer.outputs) summary[output] = Bf16(value);
      });
    }
  }
};

template <class Real>
void enqueue(const Stream& stream, const math::Summarize<Bf16, Real>& kernel) {
  const SummarizeBlock<Real> block{kernel};
  Index blocks = 0;
  for (int branch = 0; branch < kernel.count; ++branch) blocks += block.blocks(branch);
  stream.launch(blocks, block);
}

/// A block takes one run. Its warps multiply the pixels as they were joined, and scale the results to length one.
template <class Real>
class NarrowJoinedBlock {
  static constexpr int warps = 8;
  static constexpr int most_pixels = math::JoinedRuns::most_pixels;

 public:
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_blocks = 3;

  struct Shared {
    alignas(16) Bf16 joined[most_pixels * math::most_joined_channels];
    alignas(16) float logit_sums[most_pixels / WarpProduct::pixels][math::most_attended_channels];
    float scales[most_pixels];
  };

  explicit NarrowJoinedBlock(const math::NarrowJoined<Bf16, Real>& kernel)
      : kernel_(kernel),
        runs_(math::JoinedRuns::of(kernel.shape)),
        by_width_(kernel.shape.extents[0].width),
        by_runs_(runs_.per_image),
        by_pieces_(kernel.shape.channels / 8),
        pitch_((kernel.project.input_slabs() | 1) * slab_width) {}

  Index blocks() const { return Index{kernel_.shape.batch} * runs_.per_image; }

  POMONA_DEVICE void operator()(Shared& shared) const {
    const auto [image, index] = by_runs_.divide(block_index());
    const auto area = static_cast<int>(kernel_.shape.extents[0].area());
    const int start = index * runs_.pixels;
    const Run run{image, start, image * area + start, math::at_most(area - start, runs_.pixels)};
    join(shared, run);
    sync_block();
    if (kernel_.normalizes) {
      measure(shared, run);
      sync_block();
    }
    static_assert(most_pixels == 2 * WarpProduct::pixels);
    const int per_group = 2 * kernel_.project.output_slabs();
#pragma unroll 1
    for (int task = warp_index(); task < 2 * per_group; task += warps) {
      const int group = task < per_group ? 0 : 1;
      if (group * WarpProduct::pixels >= run.pixels) break;
      narrow(shared, run, group, ((task - group * per_group) >> 1) * slab_width, (task & 1) != 0);
    }
    sync_block();
    const int outputs = kernel_.project.outputs;
    if (thread_index() >= outputs) return;
    float total = shared.logit_sums[0][thread_index()];
    if (run.pixels > WarpProduct::pixels) total += shared.logit_sums[1][thread_index()];
    kernel_.logit_sums[Index{block_index()} * outputs + thread_index()] = total;
  }

 private:
  struct Run {
    int image, start, first_pixel, pixels;
  };

  /// A thread keeps to eight channels, and so to one part.
  POMONA_DEVICE void join(Shared& shared, const Run& run) const {
    const auto [first, piece] = by_pieces_.divide(thread_index());
    const int step = by_pieces_.divide(threads).quotient;
    if (first >= step) return;
    const int column = 8 * piece;
    int channel = column;
    int index = 0;
    while (channel >= kernel_.parts[index].channels) channel -= kernel_.parts[index++].channels;
    const auto& part = kernel_.parts[index];
    const auto cell = [&](int pixel) { return shared.joined + (pixel * pitch_ + column); };
    const int resized = part.bilinear.is_identity() ? 0 : run.pixels;
#pragma unroll 1
    for (int i = first; resized == 0 && i < run.pixels; i += step) {
      copy_async(cell(i), in_row(part.map + channel, run.first_pixel + i, part.channels), true);
    }
    commit_copies();
    const auto sample = [&](int i) {
      const auto [y, x] = by_width_.divide(run.start + i);
      const math::At<Pairs<8>::Lanes> at{Position{0, run.image, y, x}, run.first_pixel + i, channel, part.channels};
      return Pairs<8>::rounded(part.bilinear.sample(at, part.map));
    };
    // Two pixels a turn wait for their loads together. The last may be made twice.
#pragma unroll 1
    for (int i = first; i < resized; i += 2 * step) {
      const int next = i + step < resized ? i + step : i;
      const Pairs<8> samples[] = {sample(i), sample(next)};
      samples[0].store(cell(i));
      samples[1].store(cell(next));
    }
    wait_for_copies<0>();
  }

  /// Pixels past the end repeat the last, and count for nothing.
  POMONA_DEVICE Pairs<8> read(const Shared& shared, const Run& run, int pixel, int channel) const {
    return Pairs<8>::load(shared.joined + (math::at_most(pixel, run.pixels - 1) * pitch_ + channel));
  }

  POMONA_DEVICE void measure(Shared& shared, const Run& run) const {
    static_assert(threads == 4 * most_pixels);
    const int pixel = thread_index() / 4;
    Vector<8> squares(0);
    for (int channel = 8 * lane_member(); channel < kernel_.shape.channels; channel += slab_width) {
      const Vector<8> values = read(shared, run, pixel, channel).widened();
      squares += values * values;
    }
    const float total = total_over_lanes(Lanes<8>::sum(squares), 1, 4);
    if (lane_member() == 0) shared.scales[pixel] = math::inverse_length(total);
  }

  /// Either the channel gate or the projection, of 32 pixels and a slab of outputs.
  POMONA_DEVICE void narrow(Shared& shared, const Run& run, int group, int first_output, bool gate) const {
    Layer layer = kernel_.project;
    if (gate) layer.weights = kernel_.channel_gate.weights;
    const int first = group * WarpProduct::pixels;
    WarpProduct product;
    product.add_slabs<1>(layer, first_output, 0, layer.input_slabs(),
                         [&](int row, int input) { return read(shared, run, first + 8 * row + lane_group(), input); });
    const int channel = first_output + WarpProduct::own_output();
    const auto for_each_pixel = [&](auto visit) {
      product.for_each_result([&](int row, int side, const Quad& sums) {
        const int pixel = first + WarpProduct::pixel(row, side);
        const Quad scaled = sums * Quad(kernel_.normalizes ? shared.scales[pixel] : 1);
        if (pixel < run.pixels) visit(pixel, scaled);
      });
    };
    if (gate) {
      Quad total(0);
      for_each_pixel([&](int /*pixel*/, const Quad& logits) { total += logits; });
      total = total_over_lanes(total, 1, 4);
      if (lane_member() == 0) Lanes<4>::store(&shared.logit_sums[group][channel], total);
    } else if (channel < layer.outputs) {
      Bf16* narrowed = in_row(kernel_.narrowed + channel, run.first_pixel, layer.outputs);
      for_each_pixel([&](int pixel, const Quad& sums) {
        Pairs<4>::rounded(math::activate(Activation::relu, sums)).store(in_row(narrowed, pixel, layer.outputs));
      });
    }
  }

  math::NarrowJoined<Bf16, Real> kernel_;
  math::JoinedRuns runs_;
  Divisor by_width_, by_runs_, by_pieces_;
  int pitch_;  ///< An odd number of slabs, so that neighbouring pixels lie in other banks.
};

template <class Real>
void enqueue(const Stream& stream, const math::NarrowJoined<Bf16, Real>& kernel) {
  const NarrowJoinedBlock<Real> block(kernel);
  stream.launch(block.blocks(), block);
}

/// Every block totals its image's logits for itself, so there are only as many as fill the GPU. A team of threads takes
/// a pixel, with eight channels each.
template <class Real>
class GateNarrowedBlock {
  static constexpr int turns = 4;  ///< A team loads this many pixels before it stores one.

 public:
  static constexpr int threads = 256;
  static constexpr int resident_blocks = 3;

  struct Shared {
    typename ColumnTotals<threads>::Shared totals;
    alignas(16) float gates[math::most_attended_channels];
  };

  GateNarrowedBlock(const math::GateNarrowed<Bf16, Real>& kernel, int multiprocessors)
      : kernel_(kernel),
        total_columns_(kernel.shape.channels),
        runs_(math::JoinedRuns::of(kernel.shape).per_image),
        team_(static_cast<int>(std::bit_ceil<unsigned>(kernel.shape.channels / 8))),
        per_image_(std::clamp(resident_blocks * multiprocessors / kernel.shape.batch, 1,
                              divide_up(area(), turns * threads / team_))) {}

  Index blocks() const { return Index{kernel_.shape.batch} * per_image_; }

  POMONA_DEVICE void operator()(Shared& shared) const {
    const int channels = kernel_.shape.channels;
    const int image = block_index() / per_image_;
    const int channel = thread_index() % team_ * 8;
    const bool works = channel < channels;
    const Vector<8> spatial_weight = works ? Lanes<8>::load(kernel_.spatial_weight + channel) : Vector<8>(0);
    total_columns_(shared.totals, runs_, kernel_.logit_sums, image,
                   [&](int i, float total) { shared.gates[i] = math::sigmoid(total / static_cast<float>(area())); });
    const Vector<8> gate = works ? Lanes<8>::load(shared.gates + channel) : Vector<8>(0);

    const int teams = threads / team_;
    Bf16* map = kernel_.narrowed + Index{image} * area() * channels + channel;
    for (Index first = Index{block_index() % per_image_} * turns * teams; first < area();
         first += Index{per_image_} * turns * teams) {
      const auto pixel = [&](int turn) { return first + (turn * teams + thread_index() / team_); };
      Pairs<8> values[turns];
#pragma unroll
      for (int turn = 0; turn < turns; ++turn) {
        values[turn] = Pairs<8>::load(map + pixel(turn) * channels, works && pixel(turn) < area());
      }
#pragma unroll
      for (int turn = 0; turn < turns; ++turn) {
        const Vector<8> gated = values[turn].widened() * gate;
        const float logit = total_over_lanes(Lanes<8>::sum(gated * spatial_weight), 1, team_);
        if (!works || pixel(turn) >= area()) continue;
        Pairs<8>::rounded(gated * Vector<8>(math::sigmoid(logit))).store(map + pixel(turn) * channels);
      }
    }
  }

 private:
  POMONA_HD int area() const { return static_cast<int>(kernel_.shape.extents[0].area()); }

  math::GateNarrowed<Bf16, Real> kernel_;
  ColumnTotals<threads> total_columns_;
  int runs_, team_, per_image_;
};

template <class Real>
void enqueue(const Stream& stream, const math::GateNarrowed<Bf16, Real>& kernel) {
  const GateNarrowedBlock<Real> block(kernel, stream.multiprocessors());
  stream.launch(block.blocks(), block);
}

}  // namespace pomona::cuda::fused
