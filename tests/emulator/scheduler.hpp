// Runs a grid on the host, one block at a time. A thread runs until it must wait, and a warp runs as far ahead of the
// others as barriers let it, which is what exposes a missing one.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "pomona/cuda/intrinsics.hpp"

namespace pomona::emulator {

/// A run of this byte is a NaN in both float and bf16.
inline constexpr int nan_byte = 0xff;

/// Aligned as device memory is, and full of NaN.
std::shared_ptr<std::byte> allocate_nan(std::size_t bytes);

struct Grid {
  int blocks;
  int threads;
  std::size_t shared_bytes;
  std::function<void()> thread;
};

/// Blocks, warps and lanes go in the order that POMONA_THREAD_ORDER names: forward (the default), reverse or shuffled.
/// Rethrows what a thread throws, and throws Error on a deadlock.
void run_grid(const Grid& grid);

// What follows is for the running thread.

struct AsyncCopy {
  void* to;
  const void* from;  ///< Null to write zeros.
  int group;
};

struct AsyncCopies {
  std::vector<AsyncCopy> pending;
  int open_group = 0;
};

AsyncCopies& own_copies();
std::span<std::byte> block_shared_memory();

using WarpOperands = std::array<void*, cuda::warp_size>;
using WarpInstruction = void (*)(const WarpOperands&);

/// Waits for the whole warp, and then carries out `instruction` once on the operands of all lanes.
void meet_warp(WarpInstruction instruction, void* operands);

}  // namespace pomona::emulator
