// The forward pass and the input gradient on wgmma. A step is 64 channels of one tap.
//
// Every source is walked as a "same" convolution would walk it, so a phase of a strided input gradient merely picks
// some of the taps. Channels past the end read as zero, and cancel the next tap's weights that are loaded against them.
#pragma once

#include <type_traits>

#include "pomona/cuda/conv/epilogue.hpp"
#include "pomona/cuda/conv/split_sums.hpp"
#include "pomona/cuda/hopper/pipeline.hpp"

namespace pomona::cuda::hopper {

template <Tile tile, class Out>
class ConvolvePass {
  static constexpr int runs = tile.rows / tile.run_length();
  static constexpr int run_slabs = tile.run_length() / slab_side;

 public:
  struct Scratch {
    StagedSums<slab_side, slab_side, 4> sums;
    int arrived;
  };

  explicit ConvolvePass(const ConvWork<Out>& work) : work_(work) {
    const auto& kernel = work.kernel;
    const Shape& destination = kernel.gather.destination();
    describe(own_, kernel.gather, work.terms[0]);
    const math::ConvGather shortcut{kernel.extras.shortcut.geometry, math::ConvPass::forward};
    if (work.has_shortcut) describe(shortcut_, shortcut, work.terms[1]);
    if constexpr (may_stream) {
      const auto stream = [&](const Bf16* map) {
        streamed_[streamed_count_++] = tiled_map(map, destination.pixels(), destination.channels);
      };
      if (work.in_order && kernel.residual) stream(kernel.residual);
      if (work.in_order && kernel.extras.relu_output) stream(kernel.extras.relu_output);
    }
  }

  POMONA_HD const Jobs& jobs() const { return work_.jobs; }

  POMONA_DEVICE void load(const Job& job, Producer<tile, Scratch>& producer) const {
    work_.for_each_term(job, StepsOf{}, [&](int index, StepRange steps) {
      load_term(job, work_.terms[index], index == job.phase ? own_ : shortcut_, steps, producer);
    });
    if (!streams(job)) return;
#pragma unroll 1
    for (int index = job.row_tile * runs; index < end_run(job); ++index) {
      const PixelRun run = work_.runs.at(index);
#pragma unroll 1
      for (int first = 0; first < run.pixels; first += slab_side) {
        const Opening stage = producer.open(streamed_count_ * tile.teams());
#pragma unroll 1
        for (int i = 0; i < streamed_count_ * tile.teams(); ++i) {
          load_tile(&stage.slabs[i], streamed_[i / tile.teams()], stage.full, first_channel(job, i % tile.teams()),
                    work_.runs.pixel(run, first));
        }
      }
    }
  }

  POMONA_DEVICE void compute(const Job& job, Team<tile, Scratch>& team) const {
    Epilogue epilogue(work_.kernel, first_channel(job, team.part()), team.member());
    Sums sums;
    team.template multiply<Lines::along_sum>(sums, work_.share(job, StepsOf{}).size());
    const auto& extras = work_.kernel.extras;
    const SplitSums split{extras.partials, extras.arrivals, job.slot * tile.teams() + team.part()};
    if (job.splits > 1 && !split.total(sums, job, team, team.scratch().arrived)) return;

#pragma unroll 1
    for (int index = job.row_tile * runs; index < end_run(job); ++index) {
      const PixelRun run = work_.runs.at(index);
      // The threads of a line share their rows, and each finds the target of one.
      static_assert(Epilogue::across * Epilogue::down == tile.run_length());
      const Target target = work_.target(run, epilogue.row(team.member() % Epilogue::across), job.phase);
#pragma unroll
      for (int slab = 0; slab < run_slabs; ++slab) {
        if (slab * slab_side < run.pixels) finish_slab(slab, sums, target, streams(job), epilogue, team);
      }
      if (extras.moments) {
        epilogue.write_moments(index, team, team.scratch().sums);
        team.sync();
      }
      // Registers cannot be indexed, so the next run's sums move to the front.
#pragma unroll
      for (int i = 0; i < (tile.rows - tile.run_length()) / 2; ++i) {
        sums[i / 4][i % 4] = sums[i / 4 + tile.run_length() / 8][i % 4];
      }
    }
  }

 private:
  using Epilogue = ConvEpilogue<Out, piece_size, slab_side>;
  using Sums = typename Team<tile, Scratch>::Sums;

  struct Maps {
    CUtensorMap levels[Shape::max_levels];
    CUtensorMap filter;
    int padding;
  };

  struct StepsOf {
    POMONA_DEVICE int operator()(const Term& term) const {
      return term.phase.y.taps * term.phase.x.taps * divide_up(term.patch.channels(), slab_side);
    }
  };

  /// The residual and ReLU's output can follow a job's steps through the ring, so that they are on their way long
  /// before they are needed. That would hold up teams that take turns, which hide the wait anyway.
  static constexpr bool may_stream = std::is_same_v<Out, Bf16> && !Team<tile, Scratch>::takes_turns;

  /// Not a split job, since only the last to arrive needs them.
  POMONA_DEVICE bool streams(const Job& job) const { return may_stream && streamed_count_ > 0 && job.splits == 1; }

  static void describe(Maps& maps, const math::ConvGather& gather, const Term& term) {
    maps.padding = gather.geometry.padding();
    maps.filter = tiled_map(term.filter, gather.destination().channels, term.filter_pitch);
    for (int level = 0; level < gather.source().levels; ++level) {
      maps.levels[level] =
          im2col_map(term.source, gather.source(), level, Window{maps.padding, term.phase.y.stride}, tile.run_length());
    }
  }

  POMONA_DEVICE int end_run(const Job& job) const {
    return math::at_most((job.row_tile + 1) * runs, work_.runs.count());
  }
  POMONA_DEVICE static int first_channel(const Job& job, int part) {
    return job.column_tile * tile.columns + part * slab_side;
  }

  POMONA_DEVICE void load_term(const Job& job, const Term& term, const Maps& maps, StepRange steps,
                               Producer<tile, Scratch>& producer) const {
    const ConvPhase& phase = term.phase;
    // A run past the end repeats the last one, and is not stored.
    Position corners[runs];
#pragma unroll
    for (int i = 0; i < runs; ++i) {
      const PixelRun run = work_.runs.at(math::at_most(job.row_tile * runs + i, work_.runs.count() - 1));
      const Position at = work_.runs.position(run, 0);
      corners[i] =
          Position{at.level, at.image, at.y * phase.y.stride - maps.padding, at.x * phase.x.stride - maps.padding};
    }
    const int channels = term.patch.channels();
    const int tap_steps = divide_up(channels, slab_side);
    int element = steps.first / tap_steps * channels + steps.first % tap_steps * slab_side;
#pragma unroll 1
    for (int left = steps.size(); left > 0; --left) {
      const Tap tap = term.patch.tap(element);
      const auto tap_x = static_cast<std::uint16_t>(maps.padding + phase.x.offset + tap.x);
      const auto tap_y = static_cast<std::uint16_t>(maps.padding + phase.y.offset + tap.y);
      const Opening stage = producer.open(runs * run_slabs + tile.teams());
#pragma unroll
      for (int i = 0; i < runs; ++i) {
        const Position& at = corners[i];
        load_im2col(&stage.slabs[Index{i} * run_slabs], maps.levels[at.level], stage.full, tap.channel, at.x, at.y,
                    at.image, tap_x, tap_y);
      }
#pragma unroll
      for (int part = 0; part < tile.teams(); ++part) {
        load_tile(&stage.slabs[runs * run_slabs + part], maps.filter, stage.full,
                  phase.first_step * step_depth + element, first_channel(job, part));
      }
      element += math::at_most(channels - tap.channel, slab_side);
    }
  }

  /// 64 pixels of the run whose sums are at the front.
  POMONA_DEVICE void finish_slab(int slab, const Sums& sums, Target target, bool streamed, Epilogue& epilogue,
                                 Team<tile, Scratch>& team) const {
    constexpr int quads = slab_side / 8;
    constexpr int turns = slab_side / Epilogue::down;
    auto& staged = team.scratch().sums;
#pragma unroll
    for (int i = 0; i < 4 * quads; ++i) {
      staged.at(team.row(i / 4, i % 4), team.column(i % 4)) = sums[slab * quads + i / 4][i % 4];
    }
    typename Epilogue::Fetched fetched[turns];
#pragma unroll
    for (int i = 0; i < turns; ++i) {
      const int finder = (team.member() & (warp_size - Epilogue::across)) + slab * turns + i;
      fetched[i].target = Target{shuffle_from(target.pixel, finder), shuffle_from(target.other_pixel, finder)};
    }
    if (streamed) {
      const Slab* slabs = team.next_stage() + team.part();
      const auto piece_of = [&](int map, int i) {
        return slabs[Index{map} * tile.teams()].at(epilogue.row(i), epilogue.column());
      };
      epilogue.fetch(
          fetched, [&](int i) { return piece_of(0, i); }, [&](int i) { return piece_of(streamed_count_ - 1, i); });
    } else {
      epilogue.fetch(fetched);
    }
    team.sync();
    if (streamed) team.release();
    epilogue.finish(fetched,
                    [&](int i) { return staged.template read<piece_size>(epilogue.row(i), epilogue.column()); });
    team.sync();
  }

  Maps own_{};
  Maps shortcut_{};
  CUtensorMap streamed_[2] = {};
  int streamed_count_ = 0;
  ConvWork<Out> work_;
};

template <Tile tile, class Out>
using ConvolveBlock = PersistentBlock<tile, ConvolvePass<tile, Out>>;

}  // namespace pomona::cuda::hopper
