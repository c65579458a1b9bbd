// Runs a grid on the host, one block at a time. A thread runs until it must wait, and a warp runs as far ahead of the
// others as barriers let it, which is what exposes a missing one.
#pragma once

#include <any>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <typeindex>
#include <vector>

#include "pomona/cuda/intrinsics.hpp"

namespace pomona::emulator {

/// A run of this byte is a NaN in both float and bf16.
inline constexpr int nan_byte = 0xff;

/// Aligned as device memory is, and full of NaN.
std::shared_ptr<std::byte> allocate_nan(std::size_t bytes, std::size_t alignment = 256);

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
int block_threads();

/// The inverse of cuda::shared_address().
std::byte* shared_pointer(std::uint32_t address);
void require_shared(const void* pointer, std::size_t bytes, std::size_t alignment);

/// A block must bring this back to 0 before it ends.
int& unfinished_operations();

std::any& block_slot(std::type_index type);

/// The running block's own State, which is made at its first use.
template <class State>
State& block_state() {
  std::any& slot = block_slot(typeid(State));
  return slot.has_value() ? std::any_cast<State&>(slot) : slot.emplace<State>();
}

/// When woken threads run: before the one that woke them goes on, or once no other can.
enum class Turn { next, last };

void sleep_on(const void* event);
void wake(const void* event, Turn turn);

using WarpOperands = std::array<void*, cuda::warp_size>;
using WarpInstruction = void (*)(const WarpOperands&);

/// Waits for the whole warp, and then carries out `instruction` once on the operands of all lanes.
void meet_warp(WarpInstruction instruction, void* operands);

}  // namespace pomona::emulator
