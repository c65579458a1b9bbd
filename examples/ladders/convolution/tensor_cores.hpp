// Idea: a warp multiplies whole matrices. One instruction does 16x8x16 multiply-adds, on fragments that are dealt out
// to the lanes' registers. pomona/cuda/intrinsics.hpp says which lane holds what.
// Limit: the latency of global memory. A block multiplies nothing while it waits for a step's loads.
#pragma once

#include "ladders/convolution/tile.hpp"

namespace ladders::convolution {

/// One warp's 16 rows of a 64x64 tile, as eight fragments of 16x8.
class WarpSums {
 public:
  static constexpr int side = 64;
  static constexpr int threads = side / 16 * warp_size;

  POMONA_DEVICE void add(const Stage<side>& stage) {
    for (int first = 0; first < step_depth; first += 16) {
      // To load a 16x16 square, each lane names half of one line.
      const int line = lane() % 16;
      const int depth = first + lane() / 16 * 8;
      std::uint32_t values[4], weights[4];
      cuda::load_matrices<false>(values, &stage.patches[first_row() + line][depth]);
      for (int column = 0; column < side; column += 16) {
        cuda::load_matrices<false>(weights, &stage.filter[column + line][depth]);
        cuda::multiply_add(sums_[column / 8], values, weights[0], weights[2]);
        cuda::multiply_add(sums_[column / 8 + 1], values, weights[1], weights[3]);
      }
    }
  }

  /// Of each fragment, a lane holds two adjacent columns in two rows.
  POMONA_DEVICE void store(const Tile<side, threads>& tile) const {
    const int row = first_row() + lane() / 4;
    const int column = lane() % 4 * 2;
    for (int fragment = 0; fragment < side / 8; ++fragment) {
      for (int i = 0; i < 4; ++i) tile.store(row + i / 2 * 8, fragment * 8 + column + i % 2, sums_[fragment][i]);
    }
  }

 private:
  POMONA_DEVICE static int lane() { return thread_index() % warp_size; }
  POMONA_DEVICE static int first_row() { return thread_index() / warp_size * 16; }

  float sums_[side / 8][4] = {};
};

struct TensorCores {
  static constexpr int side = WarpSums::side;
  static constexpr int threads = WarpSums::threads;
  using Shared = Stage<side>;

  Product product;

  POMONA_DEVICE void operator()(Shared& stage) const {
    const Tile<side, threads> tile(product);
    WarpSums sums;
    for (int step = 0; step < product.steps(); ++step) {
      tile.load(stage, step);
      sync_block();
      sums.add(stage);
      sync_block();
    }
    sums.store(tile);
  }
};

inline void tensor_cores(Workbench& gpu, const Convolution& job) {
  const Product product{job};
  gpu.launch(one_block_each(product.tiles(TensorCores::side), TensorCores{product}));
}

}  // namespace ladders::convolution
