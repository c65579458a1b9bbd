// Idea: neighbouring outputs need the same numbers. A block loads them into shared memory once, and each then serves
// 16 threads.
// Limit: reads of shared memory. A multiply-add still takes two numbers from there.
#pragma once

#include "ladders/convolution/tile.hpp"

namespace ladders::convolution {

struct SharedTiles {
  static constexpr int side = 16;
  static constexpr int threads = side * side;
  using Shared = Stage<side>;

  Product product;

  POMONA_DEVICE void operator()(Shared& stage) const {
    const Tile<side, threads> tile(product);
    const int row = thread_index() / side;
    const int column = thread_index() % side;
    float sum = 0;
    for (int step = 0; step < product.steps(); ++step) {
      tile.load(stage, step);
      sync_block();  // Every thread's pieces have arrived.
      for (int i = 0; i < step_depth; ++i) sum += stage.patches[row][i] * stage.filter[column][i];
      sync_block();  // Every thread has read them, so they may be overwritten.
    }
    tile.store(row, column, sum);
  }
};

inline void shared_tiles(Workbench& gpu, const Convolution& job) {
  const Product product{job};
  gpu.launch(one_block_each(product.tiles(SharedTiles::side), SharedTiles{product}));
}

}  // namespace ladders::convolution
