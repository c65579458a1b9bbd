// Idea: as a framework does it. Store the distance from every object to every anchor, and then pick from that table.
// Limit: memory. 300 objects in an 800x800 photo make a table of 16 MB, which is read nine times.
#pragma once

#include "ladders/assignment/search.hpp"

namespace ladders::assignment {

/// [slot][level][cell]
struct DistanceTable {
  Shape pyramid;  ///< Of one photo.
  float* distances;

  POMONA_DEVICE float* row(Index search) const {
    const auto level = static_cast<int>(search % pyramid.levels);
    return distances + search / pyramid.levels * pyramid.pixels() + pyramid.first_pixel(level);
  }
};

struct StoreDistances : Assignment {
  static constexpr int threads = 128;
  DistanceTable table;

  POMONA_DEVICE void operator()() const {
    const Search search(*this, block_index());
    float* row = table.row(block_index());
    for (int cell = thread_index(); cell < search.cells(); cell += threads) row[cell] = search.distance(cell);
  }
};

struct PickFromTable : Assignment {
  DistanceTable table;

  POMONA_DEVICE void operator()(Index i) const {
    const Search search(*this, i);
    const float* row = table.row(i);
    candidates[i] = search.nine_nearest([&](NearestAfter& next) {
      for (int cell = 0; cell < search.cells(); ++cell) next.consider(Neighbour{row[cell], cell});
    });
  }
};

inline void stored_distances(Workbench& gpu, const Assignment& job) {
  DistanceTable table{job.grid.cells};
  table.pyramid.batch = 1;
  table.distances = gpu.blank<float>(job.slots() * table.pyramid.pixels());
  gpu.launch(one_block_each(job.searches(), StoreDistances{job, table}));
  gpu.launch(one_thread_each(job.searches(), PickFromTable{job, table}));
  gpu.launch(job.find_thresholds());
  gpu.launch(job.assign_anchors());
}

}  // namespace ladders::assignment
