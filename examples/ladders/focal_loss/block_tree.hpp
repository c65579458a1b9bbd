// Idea: a block folds its own 256 terms in shared memory, where a barrier does the work of a launch. No term reaches
// global memory.
// Limit: barriers. There are eight, and at each one half as many threads have work.
#pragma once

#include "ladders/focal_loss/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::focal_loss {

struct BlockTree : FocalLoss {
  static constexpr int threads = 256;
  using Shared = float[threads];

  float* partials;

  POMONA_DEVICE void operator()(Shared& list) const {
    const int thread = thread_index();
    list[thread] = term(Index{block_index()} * threads + thread);
    for (int kept = threads / 2; kept > 0; kept /= 2) {
      sync_block();
      if (thread < kept) list[thread] += list[kept + thread];
    }
    if (thread == 0) partials[block_index()] = list[0];
  }
};

inline void block_tree(Workbench& gpu, const FocalLoss& job) {
  const auto blocks = static_cast<int>(divide_up<Index>(job.terms.count, BlockTree::threads));
  auto* partials = gpu.blank<float>(blocks);
  gpu.launch(one_block_each(blocks, BlockTree{job, partials}));
  gpu.launch(job.total(partials, blocks));
}

}  // namespace ladders::focal_loss
