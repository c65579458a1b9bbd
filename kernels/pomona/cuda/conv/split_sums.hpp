// Totals a tile whose sum was split between jobs. No job waits for another: the last to arrive adds up the parts, and
// always in the same order, so it does not matter which that is.
#pragma once

#include "pomona/cuda/conv/jobs.hpp"
#include "pomona/cuda/lanes.hpp"

namespace pomona::cuda {

/// One team's part of the workspace.
struct SplitSums {
  float* partials;
  int* arrivals;
  int slot;

  /// Every thread of the team calls this. It returns whether `sums` now holds the total. `Team` has member() and
  /// sync(), and `arrived` is the team's, in shared memory.
  template <class Team, int quads>
  POMONA_DEVICE bool total(float (&sums)[quads][4], const Job& job, Team team, int& arrived) const {
    using Quad = Packet<float, 4>;
    constexpr int part = quads * team_threads;
    Quad* parts = reinterpret_cast<Quad*>(partials) + Index{slot} * job.splits * part + team.member();
    Quad* own = parts + Index{job.split} * part;
#pragma unroll
    for (int quad = 0; quad < quads; ++quad) {
      store_aligned(own + Index{quad} * team_threads, each_lane<Quad>([&](int i) { return sums[quad][i]; }));
    }
    fence_memory();
    team.sync();
    if (team.member() == 0) {
      arrived = increment(arrivals + slot) + 1;
      if (arrived == job.splits) arrivals[slot] = 0;
      fence_memory();
    }
    team.sync();
    if (arrived != job.splits) return false;

#pragma unroll
    for (int i = 0; i < 4 * quads; ++i) sums[i / 4][i % 4] = 0;
#pragma unroll 1
    for (int split = 0; split < job.splits; ++split, parts += part) {
#pragma unroll
      for (int quad = 0; quad < quads; ++quad) {
        const auto next = load_aligned<Quad>(parts + Index{quad} * team_threads);
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[quad][i] += next.lanes[i];
      }
    }
    return true;
  }
};

}  // namespace pomona::cuda
