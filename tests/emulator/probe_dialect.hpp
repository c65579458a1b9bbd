// The names that hopper_probe.hpp uses, in terms of the emulated instructions that the library's own kernels use.
#pragma once

#include <cstdint>
#include <cstring>

#include "emulator/scheduler.hpp"
#include "pomona/cuda/hopper/intrinsics.hpp"

namespace pomona::probe {

template <int (*value)()>
struct Builtin {
  struct {
    operator int() const { return value(); }
  } x;
};

inline constexpr Builtin<cuda::thread_index> threadIdx{};
inline constexpr Builtin<cuda::block_index> blockIdx{};
inline constexpr dim3 gridDim{2};

struct float2 {
  float x, y;
};

using __nv_bfloat162 = std::uint32_t;
inline constexpr auto __floats2bfloat162_rn = cuda::round_pair;
inline void __syncthreads() { cuda::sync_block(); }

namespace ptx {

namespace hopper = cuda::hopper;
using cuda::shared_address, emulator::shared_pointer, std::uint32_t;
using hopper::fence_async_proxy, hopper::grow_registers, hopper::pin, hopper::shrink_registers, hopper::sync_warpgroup;
using hopper::wgmma_commit, hopper::wgmma_fence, hopper::wgmma_wait;

inline hopper::Barrier& at(uint32_t barrier) { return *reinterpret_cast<hopper::Barrier*>(shared_pointer(barrier)); }

inline void barrier_init(uint32_t barrier, int arrivals) { initialize(at(barrier), arrivals); }
inline void barrier_arrive(uint32_t barrier) { arrive(at(barrier)); }
inline void barrier_arrive_expecting(uint32_t barrier, int bytes) { arrive_expecting(at(barrier), bytes); }
inline void barrier_wait(uint32_t barrier, uint32_t parity) { wait_for_phase(at(barrier), parity); }

inline void load_tile(uint32_t to, const CUtensorMap& map, uint32_t barrier, int column, int row) {
  hopper::load_tile(shared_pointer(to), map, at(barrier), column, row);
}

void load_im2col(uint32_t to, const CUtensorMap& map, uint32_t barrier, auto... place) {
  hopper::load_im2col(shared_pointer(to), map, at(barrier), place...);
}

inline void store_tile(const CUtensorMap& map, uint32_t from, int column, int row) {
  emulator::store_tile(map, shared_pointer(from), column, row);
}

template <int pending>
void wait_store_reads() {
  emulator::complete_stores(pending);
}

inline void store_matrices(uint32_t row, const uint32_t (&from)[4]) {
  emulator::store_matrices(shared_pointer(row), from);
}

template <bool transpose_a, bool transpose_b>
void wgmma(float (&sums)[128], std::uint64_t a, std::uint64_t b, bool accumulate) {
  hopper::wgmma<transpose_a, transpose_b>(reinterpret_cast<float(&)[32][4]>(sums), a, b, accumulate);
}

}  // namespace ptx
}  // namespace pomona::probe
