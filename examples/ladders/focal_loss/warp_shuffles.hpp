// Idea: a warp's lanes can read each other's registers, with no barrier. Only its total goes through shared memory.
// Limit: instructions. Every single term pays for five shuffles and its share of a barrier.
#pragma once

#include "ladders/focal_loss/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::focal_loss {

struct WarpShuffles : FocalLoss {
  static constexpr int warps = 8;
  static constexpr int threads = warps * warp_size;
  using Shared = float[warps];

  float* partials;

  POMONA_DEVICE void operator()(Shared& warp_totals) const {
    const int thread = thread_index();
    float sum = term(Index{block_index()} * threads + thread);
    for (int distance = 1; distance < warp_size; distance *= 2) sum += shuffle_xor(sum, distance);
    if (thread % warp_size == 0) warp_totals[thread / warp_size] = sum;
    sync_block();
    if (thread != 0) return;
    for (int warp = 1; warp < warps; ++warp) sum += warp_totals[warp];
    partials[block_index()] = sum;
  }
};

inline void warp_shuffles(Workbench& gpu, const FocalLoss& job) {
  const auto blocks = static_cast<int>(divide_up<Index>(job.terms.count, WarpShuffles::threads));
  auto* partials = gpu.blank<float>(blocks);
  gpu.launch(one_block_each(blocks, WarpShuffles{job, partials}));
  gpu.launch(job.total(partials, blocks));
}

}  // namespace ladders::focal_loss
