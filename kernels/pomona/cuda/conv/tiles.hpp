// Chooses a convolution's tile and splits. Ordinary host code, with no timing and no device.
//
// Splits change the rounding and the memory needed, so they follow from the shape, as if every GPU had an H100's
// multiprocessors. Only the tile of a sum that is not split, or whose splits are settled, looks at their real number.
#pragma once

#include <algorithm>
#include <limits>

#include "pomona/cuda/conv/costs.hpp"

namespace pomona::cuda {

inline constexpr int nominal_multiprocessors = 132;

/// The tiles that a GPU may use. Each set includes the one before.
enum class TileSet {
  portable,
  /// Hopper tiles whose every instruction form is known to be right on real hardware.
  confirmed,
  all,
};

struct Gpu {
  TileSet tiles = TileSet::confirmed;
  int multiprocessors = nominal_multiprocessors;

  bool offers(Tile tile) const {
    return tile.method != Method::wgmma || tiles >= (tile.rows == 256 ? TileSet::confirmed : TileSet::all);
  }
};

/// Keeps the cheapest of the plans that it is shown. More splits must gain 5%, since they also cost memory.
template <class Problem>
class PlanSearch {
 public:
  PlanSearch(const Problem& problem, Gpu gpu) : problem_(problem), gpu_(gpu) {}

  void consider(ConvPlan plan) {
    if (!gpu_.offers(plan.tile) || !suits(plan.tile, problem_)) return;
    const Index clocks = costs::clocks(plan, problem_, gpu_.multiprocessors);
    if (clocks + (plan.splits > best_.splits ? clocks / 20 : 0) >= least_) return;
    least_ = clocks;
    best_ = plan;
  }

  ConvPlan consider_each_tile(int splits) {
    for (const Tile tile : tiles) consider(ConvPlan{tile, splits});
    return best_;
  }

  ConvPlan best() const { return best_; }

 private:
  Problem problem_;
  Gpu gpu_;
  ConvPlan best_{};
  Index least_ = std::numeric_limits<Index>::max();
};

/// The tiles of a last, partial wave may be split until they fill it, if their partial sums fit in `room`.
inline ConvPlan plan_convolution(const ConvProblem& problem, Gpu gpu, math::ConvWorkspace room) {
  constexpr int most_splits = 16;
  PlanSearch search(problem, Gpu{gpu.tiles});
  search.consider_each_tile(1);
  for (int splits = 2; splits <= most_splits; ++splits) {
    for (const Tile tile : tiles) {
      const TileGrid grid = tile_grid(tile, problem);
      const Index left_over = grid.count() % nominal_multiprocessors;
      const ConvPlan plan{tile, splits, static_cast<int>(grid.count() - left_over)};
      const auto [partials, arrivals] = workspace_of(plan, grid);
      const bool fits = partials <= room.partials && arrivals <= room.arrivals;
      if (fits && left_over * splits <= nominal_multiprocessors && tile.method != Method::narrow) {
        search.consider(plan);
      }
    }
  }
  return search.best().splits > 1 ? search.best() : PlanSearch(problem, gpu).consider_each_tile(1);
}

/// Enough for the best plan on any GPU, with moments or without.
inline math::ConvWorkspace convolution_workspace(const math::ConvGather& gather) {
  constexpr Index unlimited = std::numeric_limits<Index>::max();
  math::ConvWorkspace most;
  for (const TileSet set : {TileSet::portable, TileSet::confirmed}) {
    for (const bool moments : {false, true}) {
      if (moments && ConvPhase::count(gather) > 1) continue;
      const ConvProblem problem{gather, 0, moments};
      const ConvPlan plan = plan_convolution(problem, {set}, {unlimited, unlimited});
      const auto [partials, arrivals] = workspace_of(plan, tile_grid(plan.tile, problem));
      most = {std::max(most.partials, partials), std::max(most.arrivals, arrivals)};
    }
  }
  return most;
}

inline ConvPlan plan_filter_gradient(const math::ConvGeometry& geometry, Gpu gpu = {}) {
  constexpr Index least_pixels = 256;  // A shorter sum mostly fills and drains the pipeline.
  const Index most_splits = std::clamp<Index>(geometry.output.pixels() / least_pixels, 1, nominal_multiprocessors);
  PlanSearch search(geometry, Gpu{});
  for (int splits = 1; splits <= most_splits; ++splits) search.consider_each_tile(splits);
  return PlanSearch(geometry, gpu).consider_each_tile(search.best().splits);
}

}  // namespace pomona::cuda
