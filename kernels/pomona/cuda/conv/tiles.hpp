// How a convolution is cut into blocks. Ordinary host code: a small cost model, with no timing and no device.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "pomona/cuda/conv/packing.hpp"

namespace pomona::cuda {

/// The number of bf16 elements in the 16 bytes that one asynchronous copy moves.
inline constexpr int piece_size = 8;

/// One block's share of a matrix product. Rows come from the operand that is gathered from patches.
struct Tile {
  int rows;
  int columns;
  /// Whether it can also gather element by element, as channel counts that piece_size does not divide demand.
  bool any_channels;

  friend bool operator==(const Tile&, const Tile&) = default;
};

/// A block has four warps: two by two, or one above another where the tile is narrow.
constexpr int warps_across(int columns) { return columns > 32 ? 2 : 1; }

/// On equal cost the earlier tile wins. Gathering by element needs registers that the large tiles cannot spare.
inline constexpr std::array<Tile, 6> tiles{
    {{128, 128, false}, {128, 64, false}, {64, 64, false}, {128, 32, false}, {64, 64, true}, {128, 32, true}}};

struct ConvPlan {
  Tile tile;
  int splits = 1;  ///< Of the filter gradient's sum over pixels.
};

/// A Convolve or FilterGradient kernel whose plan is given rather than chosen, so that any tile can be tested or timed.
template <class Kernel>
struct Planned {
  Kernel kernel;
  ConvPlan plan;
};

inline math::ConvWorkspace convolution_workspace(const math::ConvGather& /*gather*/) { return {}; }

inline bool can_gather(Tile tile, const math::ConvGather& gather) {
  return tile.any_channels || gather.source().channels % piece_size == 0;
}

inline bool can_gather(Tile tile, const math::ConvGeometry& geometry) {
  return can_gather(tile, {geometry, math::ConvPass::forward}) &&
         can_gather(tile, {geometry, math::ConvPass::input_gradient});
}

/// No tile spans two levels. The first phase is the largest, and every phase is given as many tiles.
inline int row_tiles_before(const math::ConvGather& gather, int rows, int level) {
  const ConvPhase largest = ConvPhase::at(gather, 0);
  int count = 0;
  for (int finer = 0; finer < level; ++finer) count += divide_up(largest.pixels(gather.destination(), finer), rows);
  return count;
}

inline Index block_count(const math::ConvGather& gather, Tile tile) {
  const Shape& destination = gather.destination();
  return Index{row_tiles_before(gather, tile.rows, destination.levels)} * ConvPhase::count(gather) *
         divide_up(destination.channels, tile.columns);
}

/// No step of the filter gradient's sum spans two levels.
inline int pixel_steps_before(const Shape& output, int level) {
  Index count = 0;
  for (int finer = 0; finer < level; ++finer) {
    count += divide_up(output.extents[finer].area() * output.batch, Index{step_depth});
  }
  return static_cast<int>(count);
}

inline Index block_count(const math::ConvGeometry& geometry, ConvPlan plan) {
  return Index{plan.splits} * divide_up(geometry.patch_size(), plan.tile.rows) *
         divide_up(geometry.output.channels, plan.tile.columns);
}

/// The time taken by the busiest multiprocessor. Shared memory, at 128 bytes a clock, is what limits mma.sync.
inline Index estimate_clocks(Tile tile, Index blocks, int steps, int multiprocessors) {
  constexpr int bytes_per_clock = 128;
  constexpr int stall_clocks = 200;  // A guess at what each step waits when no other block fills its gaps.
  const int across = warps_across(tile.columns);
  const int lines_moved = tile.rows * (1 + across) + tile.columns * (1 + 4 / across);  // One write, a read per warp.
  const Index step_clocks = lines_moved * step_depth * 2 / bytes_per_clock;
  const Index result_clocks = tile.rows * tile.columns * 8 / bytes_per_clock;
  const Index turns = divide_up(blocks, Index{multiprocessors});
  return steps * std::max(turns * step_clocks, step_clocks + stall_clocks) + turns * result_clocks;
}

template <class Problem, class Cost>
ConvPlan cheapest_plan(const Problem& problem, int most_splits, Cost cost) {
  ConvPlan best{};
  Index least = std::numeric_limits<Index>::max();
  for (const Tile tile : tiles) {
    if (!can_gather(tile, problem)) continue;
    for (int splits = 1; splits <= most_splits; ++splits) {
      const Index clocks = cost(ConvPlan{tile, splits});
      if (clocks >= least) continue;
      least = clocks;
      best = {tile, splits};
    }
  }
  return best;
}

/// Every tile takes its sums in the same order, so this choice may depend on the device.
inline ConvPlan plan_convolution(const math::ConvGather& gather, int multiprocessors) {
  const int mean_steps = divide_up(packed_steps(gather), ConvPhase::count(gather));
  return cheapest_plan(gather, 1, [&](ConvPlan plan) {
    return estimate_clocks(plan.tile, block_count(gather, plan.tile), mean_steps, multiprocessors);
  });
}

/// Splits change the rounding and the size of `partials`, so they follow from the shape alone, as if on an H100.
inline ConvPlan plan_filter_gradient(const math::ConvGeometry& geometry) {
  constexpr int multiprocessors = 132;
  constexpr int partials_per_clock = 256;  // Each is written and read back: 8 bytes, at about 2 KiB a clock.
  constexpr int least_steps = 8;           // A shorter sum mostly fills and drains the pipeline.
  const int steps = pixel_steps_before(geometry.output, geometry.output.levels);
  return cheapest_plan(geometry, std::clamp(steps / least_steps, 1, 2 * multiprocessors), [&](ConvPlan plan) {
    return estimate_clocks(plan.tile, block_count(geometry, plan), divide_up(steps, plan.splits), multiprocessors) +
           plan.splits * filter_size(geometry) / partials_per_clock;
  });
}

}  // namespace pomona::cuda
