// The forward pass and the input gradient on mma.sync, with one block for each job of work.hpp.
#pragma once

#include "pomona/cuda/conv/epilogue.hpp"
#include "pomona/cuda/conv/split_sums.hpp"
#include "pomona/cuda/conv/tile_product.hpp"

namespace pomona::cuda {

template <Tile tile, class Out>
class ConvolveBlock {
  using Product = TileProduct<tile, Lines::along_sum>;
  using Left = typename Product::Left;
  using Right = typename Product::Right;

 public:
  static constexpr int threads = team_threads;
  static constexpr int resident_blocks = resident_tiles<tile>;

  struct Shared {
    union {
      typename Product::Stage ring[Product::stages];
      StagedSums<tile.rows, tile.columns, 8> sums;
    };
    Target targets[tile.rows];
    Job job;  ///< Kept here while the products need the registers.
    int arrived;
  };

  explicit ConvolveBlock(const ConvWork<Out>& work) : work_(work) {}

  POMONA_DEVICE void operator()(Shared& shared) const {
    if (thread_index() < tile.rows) {
      const Job job = work_.jobs.at(block_index());
      shared.targets[thread_index()] = work_.target(work_.runs.at(job.row_tile), thread_index(), job.phase);
      if (thread_index() == 0) shared.job = job;
    }
    sync_block();

    const Job& job = shared.job;
    Product product;
    work_.for_each_term(
        job, [](const Term& term) { return term.phase.steps(); },
        [&](int index, StepRange steps) {
          multiply(product, shared, work_.terms[index], steps);
          sync_block();
        });
    const SplitSums split{work_.kernel.extras.partials, work_.kernel.extras.arrivals, job.slot};
    if (job.splits > 1 && !split.total(product.sums(), job, WholeBlock{}, shared.arrived)) return;

    product.for_each_sum([&](int row, int column, float sum) { shared.sums.at(row, column) = sum; });
    sync_block();
    if (work_.kernel.gather.destination().channels % piece_size == 0) {
      finish<piece_size>(shared, job);
    } else {
      finish<1>(shared, job);
    }
  }

 private:
  POMONA_DEVICE void multiply(Product& product, Shared& shared, const Term& term, StepRange steps) const {
    // Rows past the end repeat the last one, and are not stored.
    const PixelRun run = work_.runs.at(shared.job.row_tile);
    Corner corners[Left::turns];
#pragma unroll
    for (int turn = 0; turn < Left::turns; ++turn) {
      const Position at = term.corner(work_.runs.position(run, math::at_most(Left::own_line(turn), run.pixels - 1)));
      corners[turn] = Corner{term.levels.pixel(at), at.y, at.x};
    }
    const int column = shared.job.column_tile * tile.columns + Right::own_line(0);
    const int columns_left = work_.kernel.gather.destination().channels - column;
    const Bf16* filter = in_row(term.filter, column, term.filter_pitch) + Index{term.phase.first_step} * step_depth;
    const Extent extent = term.levels.extent(run.level);

    product.accumulate(shared.ring, steps.size(), [&](typename Product::Stage& stage, int step) {
      const int element = (steps.first + step) * step_depth + Left::own_element();
#pragma unroll
      for (int turn = 0; turn < Left::turns; ++turn) {
        fill_piece(stage.left.own_piece(turn), !tile.by_element(),
                   [&](int i) { return term.patch.locate(term.source, extent, corners[turn], element + i); });
      }
#pragma unroll
      for (int turn = 0; turn < Right::turns; ++turn) {
        const int line = turn * Right::lines_per_turn;
        copy_async(stage.right.own_piece(turn), in_row(filter + element, line, term.filter_pitch), line < columns_left);
      }
    });
  }

  template <int lanes>
  POMONA_DEVICE void finish(Shared& shared, const Job& job) const {
    using Epilogue = ConvEpilogue<Out, lanes, tile.columns>;
    constexpr int batch = 4;
    Epilogue epilogue(work_.kernel, job.column_tile * tile.columns, thread_index());
#pragma unroll 1
    for (int first = 0; first < tile.rows / Epilogue::down; first += batch) {
      typename Epilogue::Fetched fetched[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) fetched[i].target = shared.targets[epilogue.row(first + i)];
      epilogue.fetch(fetched);
      epilogue.finish(
          fetched, [&](int i) { return shared.sums.template read<lanes>(epilogue.row(first + i), epilogue.column()); });
    }
    if (!work_.kernel.extras.moments) return;
    sync_block();
    epilogue.write_moments(job.row_tile, WholeBlock{}, shared.sums);
  }

  ConvWork<Out> work_;
};

}  // namespace pomona::cuda
