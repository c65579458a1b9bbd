// Greedy non-maximum suppression with one block for each image and no workspace.
//
// Candidates go in rounds of 32, a warp to each. The warp compares its candidate with all that are kept so far, and
// with the better ones of its own round. What is left of the greedy order is then 32 tests on bit masks.
#pragma once

#include <concepts>
#include <cstdint>

#include "pomona/cuda/stream.hpp"
#include "pomona/math/selection.hpp"

namespace pomona::cuda {

struct NmsBlock {
  static constexpr int threads = warp_size * warp_size;

  struct Shared {
    bool covered[warp_size];          ///< By a detection from an earlier round.
    std::uint32_t rivals[warp_size];  ///< The candidates of this round that suppress this one if they are kept.
    int kept_count;
  };

  math::Nms kernel;

  POMONA_DEVICE void operator()(Shared& shared) const {
    const int warp = thread_index() / warp_size;
    const int lane = thread_index() % warp_size;
    const int count = kernel.counts[block_index()];
    int kept_count = 0;
    for (int first = 0; first < count && kept_count < kernel.most_kept; first += warp_size) {
      const int size = math::at_most(count - first, int{warp_size});
      if (warp < size) {
        const Detection own = candidate(first + warp);
        const std::uint32_t rivals = ballot(lane < warp && suppresses(candidate(first + lane), own));
        bool covered = false;
        for (int i = lane; i < kept_count && !covered; i += warp_size) covered = suppresses(kept()[i], own);
        covered = ballot(covered) != 0;
        if (lane == 0) {
          shared.covered[warp] = covered;
          shared.rivals[warp] = rivals;
        }
      }
      sync_block();
      if (warp == 0) keep_survivors(shared, first, size, kept_count);
      sync_block();
      kept_count = shared.kept_count;
    }
    if (thread_index() == 0) kernel.kept_counts[block_index()] = kept_count;
  }

 private:
  POMONA_DEVICE Detection* kept() const { return kernel.kept + Index{block_index()} * kernel.most_kept; }

  POMONA_DEVICE const Detection& candidate(int rank) const {
    const Index first = Index{block_index()} * kernel.capacity;
    return kernel.candidates[first + kernel.order[first + rank]];
  }

  POMONA_DEVICE bool suppresses(const Detection& better, const Detection& worse) const {
    return math::suppresses(better, worse, kernel.iou_threshold);
  }

  /// Every lane follows the same greedy walk, and then writes its own candidate if that was kept.
  POMONA_DEVICE void keep_survivors(Shared& shared, int first, int size, int kept_count) const {
    std::uint32_t survivors = 0;
    int slot = -1;
    for (int i = 0; i < size && kept_count < kernel.most_kept; ++i) {
      if (shared.covered[i] || (shared.rivals[i] & survivors) != 0) continue;
      survivors |= 1U << i;
      if (i == thread_index()) slot = kept_count;
      ++kept_count;
    }
    if (slot >= 0) kept()[slot] = candidate(first + thread_index());
    if (thread_index() == 0) shared.kept_count = kept_count;
  }
};

/// A template, like every enqueue(), so that only the files which launch it compile its device code.
template <std::same_as<math::Nms> Kernel, class Block = NmsBlock>
void enqueue(const Stream& stream, const Kernel& kernel) {
  stream.launch(kernel.images, Block{kernel});
}

}  // namespace pomona::cuda
