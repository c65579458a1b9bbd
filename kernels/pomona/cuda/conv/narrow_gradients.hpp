// Both gradients of a 3x3 layer with a few outputs, which memory limits.
//
// The patches of the output's gradient have at most 63 elements. Once a block has spread them out in shared memory,
// each pass is that of a 1x1 layer, and touches the wide map once.
#pragma once

#include "pomona/cuda/conv/epilogue.hpp"
#include "pomona/cuda/conv/tile_product.hpp"

namespace pomona::cuda {

/// One row of a 3x3 patch, whose three pixels are adjacent in memory.
class PatchRow {
 public:
  /// Of the patch around `centre`, or zeros unless `exists`.
  POMONA_DEVICE void load(const Bf16* map, const Levels& levels, int channels, Position centre, int row, bool exists) {
    const Position left{centre.level, centre.image, centre.y - 1 + row, centre.x - 1};
    const Extent extent = levels.extent(left.level);
    const int first = left.x < 0 ? channels : 0;
    const int pixels = left.x + 2 < extent.width ? 3 : 2;
    const int end = exists && extent.contains(left.y, centre.x) ? pixels * channels : 0;
    const Bf16* from = map + Index{levels.pixel(left)} * channels;
#pragma unroll
    for (int i = 0; i < most; ++i) elements_[i] = i >= first && i < end ? from[i] : Bf16{};
  }

  /// element_at(i) is where element i of the whole patch goes.
  template <class ElementAt>
  POMONA_DEVICE void store(int channels, int row, ElementAt element_at) const {
#pragma unroll
    for (int i = 0; i < most; ++i) {
      if (i % 3 == 0 && i / 3 == channels) return;
      element_at(row * 3 * channels + i) = elements_[i];
    }
  }

 private:
  static constexpr int most = 3 * most_narrow_outputs;

  Bf16 elements_[most];
};

/// A block takes one run of pixels, through all its channels.
template <Tile tile, class Out>
class NarrowInputGradientBlock {
  using Product = TileProduct<tile, Lines::along_sum>;
  using Left = typename Product::Left;
  using Right = typename Product::Right;
  using Epilogue = ConvEpilogue<Out, piece_size, tile.columns>;

 public:
  static constexpr int threads = team_threads;
  static constexpr int resident_blocks = 3;

  struct Shared {
    typename Product::Stage ring[Product::stages];
    StagedSums<tile.rows, tile.columns, 8> sums;
  };

  explicit NarrowInputGradientBlock(const ConvWork<Out>& work)
      : kernel_(work.kernel), runs_(work.runs), term_(work.terms[0]) {}

  POMONA_DEVICE void operator()(Shared& shared) const {
    constexpr int turns = tile.rows / Epilogue::down;
    const PixelRun run = runs_.at(block_index());
    spread_patches(shared, run);
#pragma unroll 1
    for (int first = 0; first < kernel_.gather.destination().channels; first += tile.columns) {
      Epilogue epilogue(kernel_, first, thread_index());
      typename Epilogue::Fetched fetched[turns];
#pragma unroll
      for (int i = 0; i < turns; ++i) {
        const int pixel = runs_.pixel(run, epilogue.row(i));
        fetched[i].target = epilogue.row(i) < run.pixels ? Target{pixel, pixel} : Target::none();
      }
      epilogue.fetch(fetched);
      multiply(shared, first).for_each_sum([&](int row, int column, float sum) { shared.sums.at(row, column) = sum; });
      sync_block();
      epilogue.finish(fetched,
                      [&](int i) { return shared.sums.template read<piece_size>(epilogue.row(i), epilogue.column()); });
      if (!kernel_.extras.moments) continue;
      sync_block();
      epilogue.write_moments(block_index(), WholeBlock{}, shared.sums);
    }
  }

 private:
  /// A sum has at most two steps, so the ring never wraps, and the patches stay in it.
  POMONA_DEVICE void spread_patches(Shared& shared, const PixelRun& run) const {
#pragma unroll
    for (int i = 0; i < 2 * Left::turns; ++i) store_aligned(shared.ring[i % 2].left.own_piece(i / 2), Piece{});
    sync_block();
#pragma unroll 1
    for (int i = thread_index(); i < 3 * tile.rows; i += threads) {
      const int line = i % tile.rows;
      PatchRow row;
      row.load(term_.source, term_.levels, term_.patch.channels(), runs_.position(run, line), i / tile.rows,
               line < run.pixels);
      row.store(term_.patch.channels(), i / tile.rows, [&](unsigned element) -> Bf16& {
        return shared.ring[element / step_depth].left.element(line, element % step_depth);
      });
    }
  }

  POMONA_DEVICE Product multiply(Shared& shared, int first_column) const {
    const int last_column = kernel_.gather.destination().channels - 1;
    Product product;
    product.accumulate(shared.ring, term_.phase.steps(), [&](typename Product::Stage& stage, int step) {
      const Bf16* filter = term_.filter + (step * step_depth + Right::own_element());
#pragma unroll
      for (int turn = 0; turn < Right::turns; ++turn) {
        const int column = math::at_most(first_column + Right::own_line(turn), last_column);
        copy_async(stage.right.own_piece(turn), in_row(filter, column, term_.filter_pitch), true);
      }
    });
    return product;
  }

  math::Convolve<Bf16, float, Out> kernel_;
  PixelRuns runs_;
  Term term_;
};

/// Rows are the elements of a patch of the gradient, whose taps are the filter's turned about. Columns are input
/// channels, and the sum runs over input pixels.
template <Tile tile>
class NarrowFilterGradientBlock {
  using Product = TileProduct<tile, Lines::across_sum>;
  using Right = typename Product::Right;

 public:
  static constexpr int threads = team_threads;
  static constexpr int resident_blocks = 2;
  using Shared = typename Product::Stage[Product::stages];

  NarrowFilterGradientBlock(const math::FilterGradient<Bf16, float>& kernel, const Jobs& jobs)
      : kernel_(kernel),
        jobs_(jobs),
        steps_(kernel.geometry.input, step_depth, Span::level),
        levels_(kernel.geometry.output),
        patch_(3, 3, kernel.geometry.output.channels) {}

  POMONA_DEVICE void operator()(Shared& ring) const {
    const Job job = jobs_.at(block_index());
    const int channels = kernel_.geometry.input.channels;
    const int first_column = job.column_tile * tile.columns;
    float* partial = kernel_.partials + job.split * filter_size(kernel_.geometry) + first_column;
    multiply(ring, jobs_.share(job, steps_.count()), first_column).for_each_sum([&](int row, int column, float sum) {
      const Tap tap = patch_.tap(row);
      const int line = (tap.channel * 3 + 2 - tap.y) * 3 + 2 - tap.x;
      if (row < patch_.size() && first_column + column < channels) partial[line * channels + column] = sum;
    });
  }

 private:
  /// Three warps each take one row of the patches, and read it a step early. Rows of the tile that lie past the
  /// patch are never filled, and never stored.
  POMONA_DEVICE Product multiply(Shared& ring, StepRange share, int first_column) const {
    const int channels = kernel_.geometry.input.channels;
    const int channel = math::at_most(first_column + Right::own_element(), channels - piece_size);
    const int line = thread_index() % warp_size;
    const int tap_y = thread_index() / warp_size;
    PixelRun run{};
    PatchRow row{};
    const auto look_ahead = [&](int step) {
      if (step >= share.end) return;
      run = steps_.at(step);
      if (tap_y == 3) return;
      row.load(kernel_.output_gradient, levels_, patch_.channels(), steps_.position(run, line), tap_y,
               line < run.pixels);
    };

    look_ahead(share.first);
    Product product;
    product.accumulate(ring, share.size(), [&](typename Product::Stage& stage, int step) {
#pragma unroll
      for (int turn = 0; turn < Right::turns; ++turn) {
        const int pixel = steps_.pixel(run, math::at_most(Right::own_line(turn), run.pixels - 1));
        copy_async(stage.right.own_piece(turn), in_row(kernel_.input + channel, pixel, channels), true);
      }
      if (tap_y < 3) {
        row.store(patch_.channels(), tap_y,
                  [&](unsigned element) -> Bf16& { return stage.left.element(line, element); });
      }
      look_ahead(share.first + step + 1);
    });
    return product;
  }

  math::FilterGradient<Bf16, float> kernel_;
  Jobs jobs_;
  PixelRuns steps_;
  Levels levels_;
  Patch patch_;
};

}  // namespace pomona::cuda
