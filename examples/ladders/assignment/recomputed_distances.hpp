// Idea: anchors lie on a grid, so a distance follows from a cell's number. Compute it each time, and store no table.
// Limit: too few threads. There is one for each object and level, and on the finest it looks at 90,000 cells in turn.
#pragma once

#include "ladders/assignment/search.hpp"

namespace ladders::assignment {

struct RecomputedDistances : Assignment {
  POMONA_DEVICE void operator()(Index i) const {
    const Search search(*this, i);
    candidates[i] = search.nine_nearest([&](NearestAfter& next) {
      for (int cell = 0; cell < search.cells(); ++cell) next.consider(Neighbour{search.distance(cell), cell});
    });
  }
};

inline void recomputed_distances(Workbench& gpu, const Assignment& job) {
  gpu.launch(one_thread_each(job.searches(), RecomputedDistances{job}));
  gpu.launch(job.find_thresholds());
  gpu.launch(job.assign_anchors());
}

}  // namespace ladders::assignment
