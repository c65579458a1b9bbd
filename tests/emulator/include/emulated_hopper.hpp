// The host's side of pomona/cuda/hopper/intrinsics.hpp, which documents most of these. Misuse throws pomona::Error.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace pomona::emulator {

struct Wgmma {
  float* sums;
  int quads;
  std::uint64_t a, b;
  bool transpose_a, transpose_b, accumulate;
};

void start_wgmma(Wgmma operands);
void complete_wgmmas(int pending);
void set_registers(int count, bool grow);

// Only the kernel that calibrates the emulator uses the next three.

/// The inverse of load_matrices<false>().
void store_matrices(void* row, const std::uint32_t (&from)[4]);
/// Starts storing the map's box, less what lies outside the matrix, as a group of its own.
void store_tile(const CUtensorMap& map, const void* from, int column, int row);
/// Waits until all but this thread's latest `pending` stores have read shared memory.
void complete_stores(int pending);

}  // namespace pomona::emulator

namespace pomona::cuda::hopper {

struct Barrier;

void initialize(Barrier& barrier, int arrivals);
void arrive(Barrier& barrier);
void arrive_expecting(Barrier& barrier, int bytes);
void wait_for_phase(Barrier& barrier, std::uint32_t parity);
void sync_warpgroup(int number);
inline void fence_async_proxy() {}

void load_tile(void* to, const CUtensorMap& map, Barrier& barrier, int column, int row);
void load_im2col(void* to, const CUtensorMap& map, Barrier& barrier, int channel, int x, int y, int image,
                 std::uint16_t tap_x, std::uint16_t tap_y);

template <int count>
void shrink_registers() {
  emulator::set_registers(count, false);
}

template <int count>
void grow_registers() {
  emulator::set_registers(count, true);
}

void wgmma_fence();
void wgmma_commit();
inline void pin(float& /*sum*/) {}

template <int pending>
void wgmma_wait() {
  emulator::complete_wgmmas(pending);
}

template <bool transpose_a, bool transpose_b, int quads>
void wgmma(float (&sums)[quads][4], std::uint64_t a, std::uint64_t b, bool accumulate) {
  emulator::start_wgmma({&sums[0][0], quads, a, b, transpose_a, transpose_b, accumulate});
}

}  // namespace pomona::cuda::hopper
