// Idea: the same trick one level up. A thread keeps 4x4 sums in registers, so 8 numbers from shared memory feed 16
// multiply-adds.
// Limit: the fp32 units, which do one multiply-add for each lane and instruction.
#pragma once

#include "ladders/convolution/tile.hpp"

namespace ladders::convolution {

struct RegisterTiles {
  static constexpr int side = 64;
  static constexpr int own = 4;             ///< A thread's rows, and its columns.
  static constexpr int apart = side / own;  ///< They are spread out, so that a warp's stores are adjacent.
  static constexpr int threads = apart * apart;
  using Shared = Stage<side>;

  Product product;

  POMONA_DEVICE void operator()(Shared& stage) const {
    const Tile<side, threads> tile(product);
    const int row = thread_index() / apart;
    const int column = thread_index() % apart;
    float sums[own][own] = {};
    for (int step = 0; step < product.steps(); ++step) {
      tile.load(stage, step);
      sync_block();
      for (int i = 0; i < step_depth; ++i) {
        float values[own], weights[own];
        for (int r = 0; r < own; ++r) values[r] = stage.patches[row + r * apart][i];
        for (int c = 0; c < own; ++c) weights[c] = stage.filter[column + c * apart][i];
        for (int r = 0; r < own; ++r) {
          for (int c = 0; c < own; ++c) sums[r][c] += values[r] * weights[c];
        }
      }
      sync_block();
    }
    for (int r = 0; r < own; ++r) {
      for (int c = 0; c < own; ++c) tile.store(row + r * apart, column + c * apart, sums[r][c]);
    }
  }
};

inline void register_tiles(Workbench& gpu, const Convolution& job) {
  const Product product{job};
  gpu.launch(one_block_each(product.tiles(RegisterTiles::side), RegisterTiles{product}));
}

}  // namespace ladders::convolution
