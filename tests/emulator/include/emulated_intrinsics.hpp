// The host's side of pomona/cuda/intrinsics.hpp, which documents these functions. Misuse throws pomona::Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "pomona/core/bf16.hpp"

namespace pomona::emulator {

void require_aligned(const void* address, std::size_t alignment);
void complete_copies(int pending);
void load_matrices(std::uint32_t (&to)[4], const void* row, bool transpose);

}  // namespace pomona::emulator

namespace pomona::cuda {

int thread_index();
int block_index();
void* shared_memory();
std::uint32_t shared_address(const void* pointer);

/// The line tells one barrier from another.
void sync_block(int line = __builtin_LINE());
float shuffle_xor(float value, int distance);
int shuffle_from(int value, int lane);
std::uint32_t ballot(bool vote);

inline void fence_memory() {}
inline int increment(int* counter) { return (*counter)++; }

template <class T>
T load_aligned(const void* from) {
  emulator::require_aligned(from, alignof(T));
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_aligned(void* to, const T& value) {
  emulator::require_aligned(to, alignof(T));
  std::memcpy(to, &value, sizeof value);
}

inline std::uint32_t round_pair(float first, float second) {
  return Bf16(first).bits | std::uint32_t{Bf16(second).bits} << 16;
}

void copy_async(void* to, const void* from, bool exists);
void commit_copies();

template <int pending>
void wait_for_copies() {
  emulator::complete_copies(pending);
}

template <bool transpose>
void load_matrices(std::uint32_t (&to)[4], const void* row) {
  emulator::load_matrices(to, row, transpose);
}

void multiply_add(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1);

}  // namespace pomona::cuda
