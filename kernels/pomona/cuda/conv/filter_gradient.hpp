// The filter gradient on mma.sync, as one implicit matrix product: rows are the elements of an input patch, columns are
// output channels, and the sum runs over the output pixels of all levels. Few tiles cover a filter, so the sum is split
// between blocks, and each writes its own partial filter.
#pragma once

#include "pomona/cuda/conv/jobs.hpp"
#include "pomona/cuda/conv/tile_product.hpp"

namespace pomona::cuda {

template <Tile tile>
class FilterGradientBlock {
  using Product = TileProduct<tile, Lines::across_sum>;
  using Left = typename Product::Left;
  using Right = typename Product::Right;

 public:
  static constexpr int threads = team_threads;
  static constexpr int resident_blocks = resident_tiles<tile>;
  using Shared = typename Product::Stage[Product::stages];

  FilterGradientBlock(const math::FilterGradient<Bf16, float>& kernel, const Jobs& jobs)
      : geometry_(kernel.geometry),
        input_(kernel.input),
        gradient_(kernel.output_gradient),
        partials_(kernel.partials),
        jobs_(jobs),
        steps_(geometry_.output, step_depth, Span::level),
        levels_(geometry_.input),
        patch_(geometry_.kernel, geometry_.kernel, geometry_.input.channels) {}

  POMONA_DEVICE void operator()(Shared& ring) const {
    const Job job = jobs_.at(block_index());
    const StepRange share = jobs_.share(job, steps_.count());
    const int first_row = job.row_tile * tile.rows;
    const int first_column = job.column_tile * tile.columns;

    Product product;
    product.accumulate(ring, share.size(), [&](typename Product::Stage& stage, int step) {
      const PixelRun run = steps_.at(share.first + step);
      fill_patches(stage.left, run, first_row + Left::own_element());
      fill_gradients(stage.right, run, first_column + Right::own_element());
    });

    // Eight lanes hold adjacent rows, so these stores fill whole 32-byte sectors.
    float* partial = partials_ + job.split * filter_size(geometry_) + Index{first_column} * patch_.size();
    product.for_each_sum([&](int row, int column, float sum) {
      if (first_row + row < patch_.size() && first_column + column < geometry_.output.channels) {
        partial[column * patch_.size() + first_row + row] = sum;
      }
    });
  }

 private:
  POMONA_DEVICE static bool contiguous(const Shape& shape) {
    return !tile.by_element() || shape.channels % piece_size == 0;
  }

  POMONA_DEVICE void fill_patches(Left& patches, const PixelRun& run, int element) const {
    const Extent extent = levels_.extent(run.level);
#pragma unroll
    for (int turn = 0; turn < Left::turns; ++turn) {
      Position at = steps_.position(run, Left::own_line(turn));
      // Pixels past the end of the level are moved below the map, where all is padding.
      at.y = Left::own_line(turn) < run.pixels ? at.y * geometry_.stride - geometry_.padding() : extent.height;
      at.x = at.x * geometry_.stride - geometry_.padding();
      const Corner corner{levels_.pixel(at), at.y, at.x};
      fill_piece(patches.own_piece(turn), contiguous(geometry_.input),
                 [&](int i) { return patch_.locate(input_, extent, corner, element + i); });
    }
  }

  POMONA_DEVICE void fill_gradients(Right& gradients, const PixelRun& run, int channel) const {
    const Shape& output = geometry_.output;
#pragma unroll
    for (int turn = 0; turn < Right::turns; ++turn) {
      const int row = steps_.pixel(run, math::at_most(Right::own_line(turn), run.pixels - 1));
      fill_piece(gradients.own_piece(turn), contiguous(output), [&](int i) {
        const bool inside = channel + i < output.channels;
        return Location{in_row(gradient_ + (inside ? channel + i : 0), row, output.channels),
                        inside && Right::own_line(turn) < run.pixels};
      });
    }
  }

  math::ConvGeometry geometry_;
  const Bf16* input_;
  const Bf16* gradient_;
  float* partials_;
  Jobs jobs_;
  PixelRuns steps_;
  Levels levels_;
  Patch patch_;
};

}  // namespace pomona::cuda
