// The filter gradient in bf16, as one implicit matrix product: rows are the elements of an input patch, columns are
// output channels, and the sum runs over the output pixels of all levels. Few tiles cover a filter, so the sum is split
// between blocks, and each writes its own partial filter.
#pragma once

#include <limits>

#include "pomona/cuda/conv/tile_product.hpp"
#include "pomona/cuda/stream.hpp"

namespace pomona::cuda {

template <class Tile>
class FilterGradientBlock {
  using Product = TileProduct<Tile, Lines::across_sum>;
  using Left = typename Product::Left;
  using Right = typename Product::Right;

 public:
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = Tile::resident_blocks;
  using Shared = typename Product::Stage[Product::stages];

  FilterGradientBlock(const math::FilterGradient<Bf16, float>& kernel, int splits)
      : kernel_(kernel),
        patch_(kernel.geometry.kernel, kernel.geometry.kernel, kernel.geometry.input.channels),
        splits_(splits),
        steps_(pixel_steps_before(kernel.geometry.output, kernel.geometry.output.levels)) {
    const Shape& input = kernel.geometry.input;
    const Shape& output = kernel.geometry.output;
    for (int level = 0; level < output.levels; ++level) {
      levels_[level] = {.first_step = pixel_steps_before(output, level),
                        .first_input = static_cast<int>(input.first_pixel(level)),
                        .first_output = static_cast<int>(output.first_pixel(level)),
                        .outputs = static_cast<int>(output.extents[level].area() * output.batch),
                        .input_extent = input.extents[level],
                        .by_height = Divisor(output.extents[level].height),
                        .by_width = Divisor(output.extents[level].width)};
    }
  }

  POMONA_DEVICE void operator()(Shared& ring) const {
    const int channels = kernel_.geometry.output.channels;
    const int row_tiles = divide_up(patch_.size(), Tile::rows);
    const int column_tiles = divide_up(channels, Tile::columns);
    const int first_row = block_index() % row_tiles * Tile::rows;
    const int first_column = block_index() / row_tiles % column_tiles * Tile::columns;
    const Index split = block_index() / row_tiles / column_tiles;
    const auto first_step = static_cast<int>(split * steps_ / splits_);
    const auto end_step = static_cast<int>((split + 1) * steps_ / splits_);

    Product product;
    product.accumulate(ring, end_step - first_step, [&](typename Product::Stage& stage, int step) {
      const Level& level = level_of(first_step + step);
      const int first_pixel = (first_step + step - level.first_step) * step_depth;
      fill_patches(stage.left, level, first_pixel, first_row + Left::own_element());
      fill_gradients(stage.right, level, first_pixel, first_column + Right::own_element());
    });

    // Eight lanes hold adjacent rows, so these stores fill whole 32-byte sectors.
    float* partial = kernel_.partials + split * filter_size(kernel_.geometry) + Index{first_column} * patch_.size();
    product.for_each_sum([&](int row, int column, float sum) {
      if (first_row + row < patch_.size() && first_column + column < channels) {
        partial[column * patch_.size() + first_row + row] = sum;
      }
    });
  }

 private:
  struct Level {
    int first_step = std::numeric_limits<int>::max();
    int first_input = 0;
    int first_output = 0;
    int outputs = 0;
    Extent input_extent;
    Divisor by_height, by_width;
  };

  POMONA_DEVICE const Level& level_of(int step) const {
    int level = 0;
#pragma unroll
    for (int next = 1; next < Shape::max_levels; ++next) level += step >= levels_[next].first_step ? 1 : 0;
    return levels_[level];
  }

  POMONA_DEVICE static bool contiguous(const Shape& shape) {
    return !Tile::any_channels || shape.channels % piece_size == 0;
  }

  POMONA_DEVICE void fill_patches(Left& patches, const Level& level, int first_pixel, int element) const {
    const math::ConvGeometry& geometry = kernel_.geometry;
#pragma unroll
    for (int turn = 0; turn < Left::turns; ++turn) {
      const int pixel = first_pixel + Left::own_line(turn);
      const auto across = level.by_width.divide(pixel);
      const auto down = level.by_height.divide(across.quotient);
      // Pixels past the end of the level are moved below the map, where all is padding.
      const int top =
          pixel < level.outputs ? down.remainder * geometry.stride - geometry.padding() : level.input_extent.height;
      const Corner corner = Corner::at(level.first_input, level.input_extent, down.quotient, top,
                                       across.remainder * geometry.stride - geometry.padding());
      fill_piece(patches.own_piece(turn), contiguous(geometry.input),
                 [&](int i) { return patch_.locate(kernel_.input, level.input_extent, corner, element + i); });
    }
  }

  POMONA_DEVICE void fill_gradients(Right& gradients, const Level& level, int first_pixel, int channel) const {
    const Shape& output = kernel_.geometry.output;
#pragma unroll
    for (int turn = 0; turn < Right::turns; ++turn) {
      const int pixel = first_pixel + Right::own_line(turn);
      const int row = level.first_output + math::at_most(pixel, level.outputs - 1);
      fill_piece(gradients.own_piece(turn), contiguous(output), [&](int i) {
        const bool inside = channel + i < output.channels;
        return Location{in_row(kernel_.output_gradient + (inside ? channel + i : 0), row, output.channels),
                        inside && pixel < level.outputs};
      });
    }
  }

  math::FilterGradient<Bf16, float> kernel_;
  Patch patch_;
  int splits_;
  int steps_;
  Level levels_[Shape::max_levels];
};

template <class Real>
void enqueue(const Stream& stream, const Planned<math::FilterGradient<Bf16, Real>>& planned) {
  const math::ConvGeometry& geometry = planned.kernel.geometry;
  require(can_gather(planned.plan.tile, geometry), "this tile cannot gather ", geometry.input.channels, " and ",
          geometry.output.channels, " channels");
  with_tile_type(planned.plan.tile, [&]<class Type>(Type) {
    stream.launch(block_count(geometry, planned.plan), FilterGradientBlock<Type>(planned.kernel, planned.plan.splits));
  });
}

template <class Real>
void enqueue(const Stream& stream, const math::FilterGradient<Bf16, Real>& kernel) {
  enqueue(stream, Planned<math::FilterGradient<Bf16, Real>>{kernel, plan_filter_gradient(kernel.geometry)});
}

}  // namespace pomona::cuda
