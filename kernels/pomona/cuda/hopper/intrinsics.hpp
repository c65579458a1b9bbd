// Hopper's own instructions. docs/convolution.md lists the forms that are known to be right on real hardware.
// A host compiler takes the same functions from an emulator's include path instead.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "pomona/cuda/intrinsics.hpp"

namespace pomona::cuda::hopper {

/// False while nvcc compiles device code for any target but sm_90a.
#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
inline constexpr bool compiled = false;
#else
inline constexpr bool compiled = true;
#endif

/// An mbarrier, in shared memory. A phase ends when all its arrivals, and all the bytes that they expect, have come.
struct Barrier {
  std::uint64_t state;
};

}  // namespace pomona::cuda::hopper

#ifndef __CUDACC__
#include <emulated_hopper.hpp>
#else

namespace pomona::cuda::hopper {

POMONA_DEVICE void initialize(Barrier& barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)), "r"(arrivals) : "memory");
}

POMONA_DEVICE void arrive(Barrier& barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(&barrier)) : "memory");
}

POMONA_DEVICE void arrive_expecting(Barrier& barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)), "r"(bytes)
               : "memory");
}

/// Waits for the end of the phase with this parity. A new barrier counts parity 1 as ended.
POMONA_DEVICE void wait_for_phase(Barrier& barrier, std::uint32_t parity) {
  for (std::uint32_t done = 0; done == 0;) {
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                 : "=r"(done)
                 : "r"(shared_address(&barrier)), "r"(parity)
                 : "memory");
  }
}

/// A barrier for 128 threads. Number 0 is sync_block()'s.
POMONA_DEVICE void sync_warpgroup(int number) { asm volatile("bar.sync %0, 128;" ::"r"(number) : "memory"); }

/// Shows this thread's writes in shared memory to the copy engine.
POMONA_DEVICE void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Starts loading the map's box. What lies outside the matrix reads as zero, and counts towards the barrier's bytes.
POMONA_DEVICE void load_tile(void* to, const CUtensorMap& map, Barrier& barrier, int column, int row) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4}], [%2];" ::"r"(
          shared_address(to)),
      "l"(&map), "r"(shared_address(&barrier)), "r"(column), "r"(row)
      : "memory");
}

/// Starts loading one tap of successive patches, over rows and images. The first has its top left at x, y.
POMONA_DEVICE void load_im2col(void* to, const CUtensorMap& map, Barrier& barrier, int channel, int x, int y, int image,
                               std::uint16_t tap_x, std::uint16_t tap_y) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};" ::"r"(shared_address(to)),
      "l"(&map), "r"(shared_address(&barrier)), "r"(channel), "r"(x), "r"(y), "r"(image), "h"(tap_x), "h"(tap_y)
      : "memory");
}

/// Each thread of a warpgroup gives back, or waits for, registers until it has `count`.
template <int count>
POMONA_DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

template <int count>
POMONA_DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

/// Comes between any other use of the sums and the next wgmma().
POMONA_DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
POMONA_DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but this warp's latest `pending` groups.
template <int pending>
POMONA_DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

/// Keeps the compiler from moving a use of a sum across a fence or a wait.
POMONA_DEVICE void pin(float& sum) { asm volatile("" : "+f"(sum)::"memory"); }

// clang-format off
#define POMONA_QUAD(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define POMONA_QUADS_4(i) POMONA_QUAD(i), POMONA_QUAD(i + 1), POMONA_QUAD(i + 2), POMONA_QUAD(i + 3)
#define POMONA_QUADS_16(i) POMONA_QUADS_4(i), POMONA_QUADS_4(i + 4), POMONA_QUADS_4(i + 8), POMONA_QUADS_4(i + 12)
#define POMONA_TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define POMONA_SIXTY POMONA_TEN() POMONA_TEN(1) POMONA_TEN(2) POMONA_TEN(3) POMONA_TEN(4) POMONA_TEN(5)

/// Starts sums (64 x 8 quads) = a (64x16) * b (16 x 8 quads) in bf16, plus sums if `accumulate`, across a warpgroup.
/// Warp w has rows 16 w onwards, and each quad is laid out as multiply_add()'s sums are. `a` and `b` are descriptors
/// of shared memory, whose lines run along the sum unless transposed.
template <bool transpose_a, bool transpose_b, int quads>
POMONA_DEVICE void wgmma(float (&sums)[quads][4], std::uint64_t a, std::uint64_t b, bool accumulate) {
  static_assert(quads == 32 || quads == 16);
  if constexpr (quads == 32) {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {"
                 POMONA_SIXTY POMONA_TEN(6) POMONA_TEN(7) POMONA_TEN(8) POMONA_TEN(9) POMONA_TEN(10) POMONA_TEN(11)
                 "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, p, 1, 1, %131, %132;}"
                 : POMONA_QUADS_16(0), POMONA_QUADS_16(16)
                 : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{transpose_a}), "n"(int{transpose_b}));
  } else {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
                 POMONA_SIXTY "%60, %61, %62, %63}, %64, %65, p, 1, 1, %67, %68;}"
                 : POMONA_QUADS_16(0)
                 : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{transpose_a}), "n"(int{transpose_b}));
  }
}
// clang-format on

#undef POMONA_QUAD
#undef POMONA_QUADS_4
#undef POMONA_QUADS_16
#undef POMONA_TEN
#undef POMONA_SIXTY

}  // namespace pomona::cuda::hopper

#endif
