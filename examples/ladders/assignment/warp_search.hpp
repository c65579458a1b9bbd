// Idea: a warp shares a search. Each lane looks at every 32nd cell, and then shuffles find the best of the lanes' best,
// just as they would find a sum.
// Limit: arithmetic, nearly all of it on cells that are far from the object.
#pragma once

#include "ladders/assignment/search.hpp"

namespace ladders::assignment {

struct WarpSearch : Assignment {
  static constexpr int threads = warp_size;

  POMONA_DEVICE void operator()() const {
    const Search search(*this, block_index());
    const int lane = thread_index();
    const math::AtssCandidates found = search.nine_nearest([&](NearestAfter& next) {
      for (int cell = lane; cell < search.cells(); cell += warp_size) {
        next.consider(Neighbour{search.distance(cell), cell});
      }
      for (int apart = 1; apart < warp_size; apart *= 2) {
        const Neighbour own = next.nearest;
        next.consider(Neighbour{shuffle_xor(own.distance, apart), cuda::shuffle_from(own.cell, lane ^ apart)});
      }
    });
    if (lane == 0) candidates[block_index()] = found;
  }
};

inline void warp_search(Workbench& gpu, const Assignment& job) {
  gpu.launch(one_block_each(job.searches(), WarpSearch{job}));
  gpu.launch(job.find_thresholds());
  gpu.launch(job.assign_anchors());
}

}  // namespace ladders::assignment
