// How long a plan takes on an H100, in clocks of 1.755 GHz. It serves to compare plans, and needs no device.
// docs/convolution.md says which constants come from measurements.
#pragma once

#include <algorithm>

#include "pomona/cuda/conv/tile_shapes.hpp"

namespace pomona::cuda::costs {

inline constexpr Index launch_clocks = 3500;
inline constexpr Index memory_bytes_per_clock = 1700;
/// Between L2 and one multiprocessor.
inline constexpr Index cache_bytes_per_clock = 39;

/// Shared memory, at 128 bytes a clock, is what limits mma.sync.
inline Index mma_clocks(Tile tile, Index jobs, Index steps) {
  // What each step waits when no other block fills its gaps.
  const Index stall_clocks = tile == narrow_filter_gradient ? 600 : 200;
  const int across = warps_across(tile.columns);
  const int lines_moved = tile.rows * (1 + across) + tile.columns * (1 + 4 / across);  // One write, a read per warp.
  const Index step = lines_moved * step_depth * 2 / 128 + (tile.by_element() ? 3 * tile.rows : 0);
  return steps * std::max(jobs * step * 3 / 2, step + stall_clocks) + jobs * (tile.area() / 10 + 300);
}

/// Loads are what limits wgmma. Where a tile needs only one team, two take turns, and one's epilogue is hidden. But
/// then what an epilogue reads does not come through the ring, and each 64 rows wait for memory.
inline Index wgmma_clocks(Tile tile, Index jobs, Index steps, bool epilogue_reads) {
  const Index products = steps * (tile.rows + tile.columns) * tile.depth() * 2 / cache_bytes_per_clock;
  const Index epilogue = Index{epilogue_reads && tile.teams() == 1 ? 30 : 12} * tile.rows;
  const Index turns = divide_up<Index>(jobs * tile.teams(), 2);
  return std::max(jobs * products + epilogue, turns * (products + epilogue));
}

/// The time of the busiest multiprocessor.
inline Index busy_clocks(Tile tile, Index jobs, Index steps, int multiprocessors, bool epilogue_reads = false) {
  if (jobs == 0) return 0;
  const Index own_jobs = divide_up<Index>(jobs, multiprocessors);
  return tile.method == Method::wgmma ? wgmma_clocks(tile, own_jobs, steps, epilogue_reads)
                                      : mma_clocks(tile, own_jobs, steps);
}

/// Arithmetic and the reading or writing of both maps hide most of each other.
inline Index launch_with(Index busy, const math::ConvGeometry& geometry) {
  const Index memory = 2 * (geometry.input.elements() + geometry.output.elements()) / memory_bytes_per_clock;
  return launch_clocks + std::max(busy, memory) + std::min(busy, memory) / 4;
}

inline Index steps_of(Tile tile, const ConvProblem& problem, int taps) {
  const int channels = problem.gather.source().channels;
  if (tile == narrow_forward) return divide_up(channels, tile.depth());
  if (tile == narrow_input_gradient) return divide_up(problem.gather.destination().channels, tile.columns);
  const int own = tile.method == Method::wgmma ? taps * divide_up(channels, tile.depth())
                                               : divide_up(taps * channels, tile.depth());
  return own + divide_up(problem.shortcut_channels, tile.depth());
}

inline Index clocks(ConvPlan plan, const ConvProblem& problem, int multiprocessors) {
  constexpr Index meeting_clocks = 1500;  // Two fences and an atomic.
  const math::ConvGeometry& geometry = problem.gather.geometry;
  const TileGrid grid = tile_grid(plan.tile, problem);
  const Index whole = plan.splits > 1 ? plan.whole_tiles : grid.count();
  // Phases differ in length. Over many waves that evens out, but a single wave waits for the longest.
  const int longest_side = divide_up(geometry.kernel, problem.gather.phases_per_axis());
  const Index longest = steps_of(plan.tile, problem, longest_side * longest_side);
  const Index mean = divide_up<Index>(steps_of(plan.tile, problem, geometry.kernel * geometry.kernel), grid.phases);
  const auto waves = [&](Index jobs, Index steps) {
    return busy_clocks(plan.tile, jobs, steps, multiprocessors, problem.epilogue_reads);
  };
  const Index busy = waves(whole, whole > multiprocessors ? mean : longest) +
                     waves((grid.count() - whole) * plan.splits, divide_up<Index>(longest, plan.splits));
  // The last job to arrive has written one partial tile, and reads them all.
  const Index totalling = meeting_clocks + Index{1 + plan.splits} * plan.tile.area() * 4 / cache_bytes_per_clock;
  return launch_with(busy, geometry) + (plan.splits > 1 ? totalling : 0);
}

/// For the filter gradient, with the later reading of its partial filters, which one thread takes in turn.
inline Index clocks(ConvPlan plan, const math::ConvGeometry& geometry, int multiprocessors) {
  constexpr Index turn_clocks = 60;
  const int steps = runs_before(geometry.output, plan.tile.depth(), Span::level, geometry.output.levels);
  const Index jobs = tile_grid(plan.tile, geometry).count() * plan.splits;
  return launch_with(busy_clocks(plan.tile, jobs, divide_up(steps, plan.splits), multiprocessors), geometry) +
         plan.splits * (turn_clocks + 8 * filter_size(geometry) / memory_bytes_per_clock);
}

}  // namespace pomona::cuda::costs
