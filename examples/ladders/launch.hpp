// The two ways in which a rung starts a kernel of its own.
#pragma once

#include "ladders/ladder.hpp"
#include "ladders/shipped_kernels.hpp"

namespace ladders {

using cuda::block_index;
using cuda::shuffle_xor;
using cuda::sync_block;
using cuda::thread_index;
using cuda::warp_size;

template <class Thread>
struct Threads {
  static constexpr auto traversal = math::Traversal::items;
  Index count;
  Thread thread;

  POMONA_DEVICE void operator()(Index i) const { thread(i); }
};

/// `thread(i)` for each i below `count`. A warp takes 32 neighbours.
template <class Thread>
Threads<Thread> one_thread_each(Index count, const Thread& thread) {
  return {count, thread};
}

template <class Block>
struct Blocks {
  Index count;
  Block block;

  friend void enqueue(const cuda::Stream& stream, const Blocks& blocks) { stream.launch(blocks.count, blocks.block); }
};

/// `block()` on each of the `Block::threads` threads of `count` blocks, or `block(shared)` if it has a type `Shared`.
template <class Block>
Blocks<Block> one_block_each(Index count, const Block& block) {
  return {count, block};
}

}  // namespace ladders
