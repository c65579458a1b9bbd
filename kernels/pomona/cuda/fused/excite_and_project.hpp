// The second half of an inverted residual block: the gate, and the projection that applies it as it loads.
#pragma once

#include "pomona/cuda/fused/block_sums.hpp"
#include "pomona/cuda/stream.hpp"
#include "pomona/math/inverted_residual.hpp"

namespace pomona::cuda::fused {

/// A block takes one image and one slab of hidden units through both layers.
template <class Real>
struct ExciteBlock {
  static constexpr int threads = VectorProduct::threads;
  static constexpr int resident_blocks = 2;
  using Kernel = math::Excite<Bf16, Real>;

  struct Shared {
    typename ColumnTotals<threads>::Shared totals;
    alignas(16) float means[Kernel::most_channels];
    alignas(16) float hidden[slab_width];
  };

  Kernel kernel;
  ColumnTotals<threads> total_columns{kernel.filtered.channels};
  Divisor by_slabs{kernel.expand.input_slabs()};

  POMONA_DEVICE void operator()(Shared& shared) const {
    const auto [image, slab] = by_slabs.divide(block_index());
    const int channels = kernel.filtered.channels;
    const Extent map = kernel.filtered.extents[0];
    const int tiles = math::DepthwiseTiles::per_image(map);
    const float share = 1 / static_cast<float>(map.area());
    total_columns(shared.totals, tiles, kernel.sums, image,
                  [&](int channel, float total) { shared.means[channel] = total * share; });
    VectorProduct::rectified(kernel.reduce, slab * slab_width, shared.means,
                             [&](int unit, float value) { shared.hidden[unit % slab_width] = value; });
    sync_block();
    // A group of lanes takes two channels. No branch separates the loads.
    constexpr int per_turn = threads / 2;
    const int unit = 8 * lane_member();
    Vector<2> logits[Kernel::most_channels / per_turn];
    const auto channel_in = [](int turn) { return turn * per_turn + thread_index() / 4 * 2; };
#pragma unroll
    for (int turn = 0; turn < Kernel::most_channels / per_turn; ++turn) {
      const int channel = math::at_most(channel_in(turn), channels - 2);
      logits[turn] = weigh(kernel.expand, channel, slab * slab_width + unit, shared.hidden + unit) +
                     weigh(kernel.expand, channel, slab * slab_width + unit + 4, shared.hidden + unit + 4) +
                     Lanes<2>::load(kernel.expand.bias + channel) * Vector<2>(slab == 0 && unit == 0);
    }
#pragma unroll
    for (int turn = 0; turn < Kernel::most_channels / per_turn; ++turn) {
      if (turn * per_turn >= channels) break;
      const Vector<2> total = total_over_lanes(logits[turn], 1, 4);
      if (unit > 0 || channel_in(turn) >= channels) continue;
      Lanes<2>::store(kernel.logits + Index{block_index()} * channels + channel_in(turn), total);
    }
  }
};

template <class Real>
void enqueue(const Stream& stream, const math::Excite<Bf16, Real>& kernel) {
  stream.launch(Index{kernel.filtered.batch} * kernel.expand.input_slabs(), ExciteBlock<Real>{kernel});
}

/// A block takes 32 outputs of a run of one image's pixels. Each warp takes 32 of those pixels; or, where that would
/// make too few blocks, several warps share them and divide the sum.
template <class Real>
class GatedProjectionBlock {
  static constexpr int warps = 8;

 public:
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_blocks = 2;

  struct Shared {
    typename ColumnTotals<threads>::Shared totals;
    alignas(16) float gates[math::Excite<Bf16, Real>::most_channels];
    alignas(16) float sums[warps][WarpProduct::pixels][slab_width + 4];  // The padding spreads them over the banks.
  };

  /// Splits change the rounding, so they follow from the shape alone, as if on an H100.
  explicit GatedProjectionBlock(const math::GatedProjection<Bf16, Real>& kernel)
      : kernel_(kernel), total_columns_(kernel.shape.channels), by_slabs_(layer().output_slabs()) {
    constexpr int enough_blocks = 132 * resident_blocks;
    while (splits() < warps && 2 * splits() <= layer().input_slabs() && 2 * blocks() <= enough_blocks) ++halvings_;
    by_runs_ = Divisor(runs());
  }

  Index blocks() const { return Index{kernel_.shape.batch} * runs() * layer().output_slabs(); }

  POMONA_DEVICE void operator()(Shared& shared) const {
    const auto [place, slab] = by_slabs_.divide(block_index());
    const auto [image, run] = by_runs_.divide(place);
    const int first_output = slab * slab_width;
    const int pixels = math::at_most(area() - run * run_length(), run_length());
    const int first_pixel = image * area() + run * run_length();
    if (kernel_.terms > 0) {
      total_columns_(shared.totals, kernel_.terms, kernel_.logits, image,
                     [&](int channel, float logit) { shared.gates[channel] = math::hard_sigmoid(logit); });
      multiply(shared, first_pixel, pixels, first_output, [&](Pairs<8> values, int channel) {
        return Pairs<8>::rounded(values.widened() * Lanes<8>::load(shared.gates + channel));
      });
    } else {
      multiply(shared, first_pixel, pixels, first_output, [](Pairs<8> values, int /*channel*/) { return values; });
    }
    sync_block();
    finish(shared, first_pixel, pixels, first_output);
  }

 private:
  POMONA_HD const Layer& layer() const { return kernel_.projection.layer; }
  POMONA_HD int area() const { return static_cast<int>(kernel_.shape.extents[0].area()); }
  POMONA_HD int splits() const { return 1 << halvings_; }
  POMONA_HD int run_length() const { return (warps >> halvings_) * WarpProduct::pixels; }
  int runs() const { return divide_up(area(), run_length()); }

  template <class Gate>
  POMONA_DEVICE void multiply(Shared& shared, int first_pixel, int pixels, int first_output, Gate gate) const {
    const int own = (warp_index() >> halvings_) * WarpProduct::pixels;
    if (own >= pixels) return;
    const int split = warp_index() & (splits() - 1);
    WarpProduct product;
    if (split == 0) product.start(layer(), first_output);
    const Bf16* run = in_row(kernel_.filtered, first_pixel, layer().inputs);
    const auto read = [&](int row, int channel) {
      const int pixel = math::at_most(own + 8 * row + lane_group(), pixels - 1);  // Repeats are not stored.
      return gate(Pairs<8>::load(in_row(run + channel, pixel, layer().inputs)), channel);
    };
    product.add_slabs<2>(layer(), first_output, split * layer().input_slabs() >> halvings_,
                         (split + 1) * layer().input_slabs() >> halvings_, read);
    product.for_each_result([&](int row, int side, const Quad& sums) {
      Lanes<4>::store(&shared.sums[warp_index()][WarpProduct::pixel(row, side)][WarpProduct::own_output()], sums);
    });
  }

  /// A thread takes four outputs of one pixel in each 32.
  POMONA_DEVICE void finish(const Shared& shared, int first_pixel, int pixels, int first_output) const {
    const auto& [projection, residual, y] = kernel_.projection;
    const int column = thread_index() % 8 * 4;
    const int pixel = thread_index() / 8;
    if (first_output + column >= projection.outputs) return;
    const int groups = divide_up(pixels - pixel, WarpProduct::pixels);
    const Index first = Index{first_pixel + pixel} * projection.outputs + first_output + column;
    const int step = WarpProduct::pixels * projection.outputs;
    // All loads come first, since the compiler cannot move one above a store.
    Pairs<4> residuals[warps] = {};
#pragma unroll
    for (int group = 0; group < warps; ++group) {
      if (residual && group < groups) residuals[group] = Pairs<4>::load(residual + first + Index{group} * step);
    }
#pragma unroll
    for (int group = 0; group < warps; ++group) {
      if (group >= groups) break;
      Quad total = residuals[group].widened();
#pragma unroll 1
      for (int warp = group * splits(); warp < (group + 1) * splits(); ++warp) {
        total += Lanes<4>::load(&shared.sums[warp][pixel][column]);
      }
      Pairs<4>::rounded(total).store(y + first + Index{group} * step);
    }
  }

  math::GatedProjection<Bf16, Real> kernel_;
  ColumnTotals<threads> total_columns_;
  Divisor by_slabs_, by_runs_;
  int halvings_ = 0;
};

template <class Real>
void enqueue(const Stream& stream, const math::GatedProjection<Bf16, Real>& kernel) {
  const GatedProjectionBlock<Real> block(kernel);
  stream.launch(block.blocks(), block);
}

}  // namespace pomona::cuda::fused
