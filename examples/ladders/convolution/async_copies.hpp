// Idea: load later steps while multiplying this one. A thread starts a copy from global to shared memory and goes on,
// and the stages form a ring.
// Limit: bandwidth, from L2 and from shared memory. A 64x64 tile does only 16 multiply-adds for each byte loaded.
#pragma once

#include "ladders/convolution/tensor_cores.hpp"

namespace ladders::convolution {

struct AsyncCopies {
  static constexpr int side = WarpSums::side;
  static constexpr int threads = WarpSums::threads;
  static constexpr int stages = 3;
  static constexpr int ahead = stages - 1;
  using Shared = Stage<side>[stages];

  Product product;

  POMONA_DEVICE void operator()(Shared& ring) const {
    const Tile<side, threads> tile(product);
    const auto start = [&](int step) {
      if (step < product.steps()) tile.for_each_piece(ring[step % stages], step, cuda::copy_async);
      cuda::commit_copies();  // Even if there are none, since a wait counts these groups.
    };

    WarpSums sums;
    for (int step = 0; step < ahead; ++step) start(step);
    for (int step = 0; step < product.steps(); ++step) {
      cuda::wait_for_copies<ahead - 1>();
      sync_block();  // This step has arrived, and every warp is done with the last, whose stage is filled next.
      start(step + ahead);
      sums.add(ring[step % stages]);
    }
    sums.store(tile);
  }
};

inline void async_copies(Workbench& gpu, const Convolution& job) {
  const Product product{job};
  gpu.launch(one_block_each(product.tiles(AsyncCopies::side), AsyncCopies{product}));
}

}  // namespace ladders::convolution
