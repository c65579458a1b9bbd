// The forward pass and the input gradient in bf16, as one implicit matrix product: rows are destination pixels,
// columns are destination channels, and the sum runs over a patch of the source. All levels and phases share a launch.
#pragma once

#include "pomona/cuda/conv/tile_product.hpp"
#include "pomona/cuda/stream.hpp"

namespace pomona::cuda {

template <class Tile, class Out>
class ConvolveBlock {
  using Product = TileProduct<Tile, Lines::along_sum>;
  using Left = typename Product::Left;
  using Right = typename Product::Right;

  struct Row {
    Corner corner;
    int destination_pixel;
  };

 public:
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = Tile::resident_blocks;

  struct Shared {
    union {
      typename Product::Stage ring[Product::stages];
      float sums[Tile::rows][Tile::columns + 8];  // The padding spreads a fragment's rows over the banks.
    };
    Row rows[Tile::rows];
  };

  explicit ConvolveBlock(const math::Convolve<Bf16, float, Out>& kernel) : kernel_(kernel) {
    for (int level = 0; level < kernel.gather.destination().levels; ++level) {
      end_tiles_[level] = row_tiles_before(kernel.gather, Tile::rows, level + 1);
    }
  }

  POMONA_DEVICE void operator()(Shared& shared) const {
    // Neighbouring blocks differ in columns, then in phase, so they find each other's source pixels in the cache.
    const math::ConvGather& gather = kernel_.gather;
    const int channels = gather.destination().channels;
    const int column_tiles = divide_up(channels, Tile::columns);
    const int first_column = block_index() % column_tiles * Tile::columns;
    const ConvPhase phase = ConvPhase::at(gather, block_index() / column_tiles % ConvPhase::count(gather));
    const int row_tile = block_index() / column_tiles / ConvPhase::count(gather);
    int level = 0;
    while (row_tile >= end_tiles_[level]) ++level;
    const int first_row = (row_tile - (level > 0 ? end_tiles_[level - 1] : 0)) * Tile::rows;
    const int rows = phase.pixels(gather.destination(), level) - first_row;
    if (rows <= 0) return;

    // Rows past the end repeat the last one, and are not stored.
    if (thread_index() < Tile::rows) {
      shared.rows[thread_index()] = find_row(phase, level, first_row + math::at_most(thread_index(), rows - 1));
    }
    sync_block();
    const Product product = multiply(shared, phase, level, first_column);

    // The sums pass through shared memory, so that a warp reads and writes whole runs of channels.
    sync_block();
    product.for_each_sum([&](int row, int column, float sum) { shared.sums[row][column] = sum; });
    sync_block();
    if (channels % piece_size == 0) {
      finish<Lanes<piece_size>>(shared, rows, first_column);
    } else {
      finish<Lanes<1>>(shared, rows, first_column);
    }
  }

 private:
  POMONA_DEVICE Row find_row(const ConvPhase& phase, int level, int row) const {
    const Shape& source = kernel_.gather.source();
    const Shape& destination = kernel_.gather.destination();
    const int height = phase.y.places(destination.extents[level].height);
    const int width = phase.x.places(destination.extents[level].width);
    const int image = row / width / height;
    const int y = row / width % height;
    const int x = row % width;
    const Position to{level, image, phase.y.origin + y * phase.y.step, phase.x.origin + x * phase.x.step};
    return {Corner::at(static_cast<int>(source.first_pixel(level)), source.extents[level], image,
                       y * phase.y.stride + phase.y.offset, x * phase.x.stride + phase.x.offset),
            static_cast<int>(destination.pixel(to))};
  }

  POMONA_DEVICE Product multiply(Shared& shared, const ConvPhase& phase, int level, int first_column) const {
    const Extent extent = kernel_.gather.source().extents[level];
    const Patch patch(phase.y.taps, phase.x.taps, kernel_.gather.source().channels);
    const int columns = kernel_.gather.destination().channels;
    Corner corners[Left::turns];
#pragma unroll
    for (int turn = 0; turn < Left::turns; ++turn) corners[turn] = shared.rows[Left::own_line(turn)].corner;

    Product product;
    product.accumulate(shared.ring, phase.steps(), [&](typename Product::Stage& stage, int step) {
#pragma unroll
      for (int turn = 0; turn < Left::turns; ++turn) {
        fill_piece(stage.left.own_piece(turn), !Tile::any_channels, [&](int i) {
          return patch.locate(kernel_.source, extent, corners[turn], step * step_depth + Left::own_element() + i);
        });
      }
      const int line = (phase.first_step + step) * columns + first_column + Right::own_line(0);
      const Bf16* filter = in_row(kernel_.packed_filter + Right::own_element(), line, step_depth);
#pragma unroll
      for (int turn = 0; turn < Right::turns; ++turn) {
        copy_async(stage.right.own_piece(turn), filter + Index{turn} * Right::lines_per_turn * step_depth, true);
      }
    });
    return product;
  }

  template <class Width>
  POMONA_DEVICE void finish(const Shared& shared, int rows, int first_column) const {
    using Value = typename Width::Value;
    constexpr int across = Tile::columns / Width::count;
    constexpr int down = threads / across;
    // The residual may be the destination, so the compiler cannot move its loads above stores. Batches do that by hand.
    constexpr int batch = Tile::rows / down < 8 ? Tile::rows / down : 8;
    const int channels = kernel_.gather.destination().channels;
    const int column = thread_index() % across * Width::count;
    const int channel = first_column + column;
    if (channel >= channels) return;
    const Value bias = kernel_.bias ? Width::load(kernel_.bias + channel) : Value(0);
    const auto offset = [&](int row) { return Index{shared.rows[row].destination_pixel} * channels + channel; };

#pragma unroll 1
    for (int first = thread_index() / across; first < Tile::rows && first < rows; first += batch * down) {
      Value residuals[batch] = {};
      if (kernel_.residual) {
#pragma unroll
        for (int i = 0; i < batch; ++i) residuals[i] = Width::load(kernel_.residual + offset(first + i * down));
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int row = first + i * down;
        if (row >= rows) break;
        const Value sum = Width::load(&shared.sums[row][column]) + bias + residuals[i];
        Width::store(kernel_.destination + offset(row), math::activate(kernel_.activation, sum));
      }
    }
  }

  math::Convolve<Bf16, float, Out> kernel_;
  int end_tiles_[Shape::max_levels] = {};  ///< The number of row tiles up to and including each level.
};

template <class Out>
void enqueue(const Stream& stream, const Planned<math::Convolve<Bf16, float, Out>>& planned) {
  const math::ConvGather& gather = planned.kernel.gather;
  require(can_gather(planned.plan.tile, gather), "this tile cannot gather ", gather.source().channels, " channels");
  with_tile_type(planned.plan.tile, [&]<class Type>(Type) {
    stream.launch(block_count(gather, planned.plan.tile), ConvolveBlock<Type, Out>(planned.kernel));
  });
}

template <class Out>
void enqueue(const Stream& stream, const math::Convolve<Bf16, float, Out>& kernel) {
  const ConvPlan plan = plan_convolution(kernel.gather, stream.multiprocessors());
  enqueue(stream, Planned<math::Convolve<Bf16, float, Out>>{kernel, plan});
}

}  // namespace pomona::cuda
