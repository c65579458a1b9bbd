// All that kernels know of the hardware: their place in the grid, shared memory, barriers, shuffles and inline PTX.
// A host compiler takes the same functions from an emulator's include path instead.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "pomona/core/portable.hpp"

#define POMONA_DEVICE __device__ __forceinline__

namespace pomona::cuda {
inline constexpr int warp_size = 32;
}  // namespace pomona::cuda

#ifndef __CUDACC__
#include <emulated_intrinsics.hpp>
#else

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error "pomona's kernels need compute capability 8.0 or later: pass -arch=sm_80 or above to nvcc"
#endif

namespace pomona::cuda {

POMONA_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
POMONA_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }

POMONA_DEVICE void* shared_memory() {
  extern __shared__ __align__(1024) unsigned char dynamic_shared_memory[];
  return dynamic_shared_memory;
}

POMONA_DEVICE void sync_block() { __syncthreads(); }

/// The `value` of the lane whose number is this lane's XOR `distance`. The whole warp must call it.
POMONA_DEVICE float shuffle_xor(float value, int distance) { return __shfl_xor_sync(~0U, value, distance); }

/// The `value` of another lane. The whole warp must call it.
POMONA_DEVICE int shuffle_from(int value, int lane) { return __shfl_sync(~0U, value, lane); }

/// Bit i is lane i's `vote`. The whole warp must call it.
POMONA_DEVICE std::uint32_t ballot(bool vote) { return __ballot_sync(~0U, vote); }

/// Every block sees this thread's earlier writes before its later ones.
POMONA_DEVICE void fence_memory() { __threadfence(); }

/// Adds one atomically, and returns the value before.
POMONA_DEVICE int increment(int* counter) { return atomicAdd(counter, 1); }

/// Both move a whole T in as few accesses as alignof(T) allows.
template <class T>
POMONA_HD T load_aligned(const void* from) {
  return *static_cast<const T*>(from);
}

template <class T>
POMONA_HD void store_aligned(void* to, const T& value) {
  *static_cast<T*>(to) = value;
}

/// Two floats as adjacent bf16, in one instruction.
POMONA_DEVICE std::uint32_t round_pair(float first, float second) {
  std::uint32_t pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

POMONA_DEVICE std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Starts copying 16 bytes from global to shared memory, or writing zeros unless `exists`.
POMONA_DEVICE void copy_async(void* to, const void* from, bool exists) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
               "l"(__cvta_generic_to_global(from)), "r"(exists ? 16 : 0)
               : "memory");
}

/// Closes a group of this thread's copies. A group may be empty.
POMONA_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all but this thread's latest `pending` groups. Other threads see the data only after a barrier.
template <int pending>
POMONA_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

/// Loads four 8x8 matrices of 16-bit elements. Lane l names row l % 8 of matrix l / 8. From each matrix it receives
/// elements 2 (l % 4) and the next of row l / 4, or of column l / 4 if `transpose`.
template <bool transpose>
POMONA_DEVICE void load_matrices(std::uint32_t (&to)[4], const void* row) {
  if constexpr (transpose) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(row))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(row))
                 : "memory");
  }
}

/// sums (16x8) += a (16x16) * b (16x8) in bf16, across a warp. With g = lane / 4 and t = 2 (lane % 4), each register
/// holds two neighbours. a: (g, t), (g + 8, t), (g, t + 8), (g + 8, t + 8), along the row. b: (t, g), (t + 8, g), down
/// the column. sums: (g, t), (g, t + 1), (g + 8, t), (g + 8, t + 1).
POMONA_DEVICE void multiply_add(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

}  // namespace pomona::cuda

#endif
