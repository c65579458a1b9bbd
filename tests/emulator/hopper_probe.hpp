// A convolution kernel that gave exact results on a real H100 80GB HBM3 under CUDA 13.0, with no compute-sanitizer
// error. It calibrates the emulator, so it must stay as it ran: only the line that names shared memory has changed.
#pragma once

#include "emulator/probe_dialect.hpp"

namespace pomona::probe {

// NOLINTBEGIN
// clang-format off
enum Pass { kForward, kInputGradient, kWeightGradient };

struct Conv {
  int n, h, w, c, k, size, stride;
  __host__ __device__ int pad() const { return size / 2; }
  __host__ __device__ int p() const { return (h - 1) / stride + 1; }
  __host__ __device__ int q() const { return (w - 1) / stride + 1; }
  __host__ __device__ int pixels() const { return n * p() * q(); }
  __host__ __device__ int taps() const { return size * size; }
};
__host__ __device__ inline int ceil_div(int a, int b) { return (a + b - 1) / b; }

// Tiles are 128 x 256 with steps of 64. A slab is 64 rows of 64 elements under the 128-byte swizzle.
constexpr int kSlab = 8192, kStages = 4, kStage = 6 * kSlab, kSharedBytes = kStages * kStage + 4 * kSlab + 1024 + 64;

struct Work {
  int row_tiles, column_tiles, splits, steps;
};

template <bool MnMajor>
__device__ inline uint64_t descriptor(uint32_t slab, int sixteenth) {
  const uint64_t address = slab + sixteenth * (MnMajor ? 2048 : 32), leading = MnMajor ? kSlab : 16, stride = 1024;
  return (address & 0x3FFFF) >> 4 | (leading >> 4) << 16 | (stride >> 4) << 32 | uint64_t{1} << 62;
}

template <Pass pass>
__device__ inline void load_step(const CUtensorMap& a, const CUtensorMap& b, const Conv& s, uint32_t stage, uint32_t full,
                                 int row, int column_tile, int step) {
  const int pixel = pass == kWeightGradient ? step * 64 : row;
  const int w = pixel % s.q() * s.stride - s.pad(), h = pixel / s.q() % s.p() * s.stride - s.pad(), n = pixel / (s.q() * s.p());
  if constexpr (pass == kWeightGradient) {
    const int per_tap = ceil_div(s.c, 256), tap = column_tile / per_tap, c = column_tile % per_tap * 256;
    for (int i = 0; i < 2; ++i) ptx::load_tile(stage + i * kSlab, a, full, row + 64 * i, pixel);
    for (int i = 0; i < 4; ++i) ptx::load_im2col(stage + (2 + i) * kSlab, b, full, c + 64 * i, w, h, n, tap % s.size, tap / s.size);
  } else {
    const int per_tap = ceil_div(pass == kForward ? s.c : s.k, 64), tap = step / per_tap, channel = step % per_tap * 64;
    ptx::load_im2col(stage, a, full, channel, w, h, n, tap % s.size, tap / s.size);
    if constexpr (pass == kForward) {
      ptx::load_tile(stage + 2 * kSlab, b, full, tap * s.c + channel, column_tile * 256);
    } else {
      const int column = (s.taps() - 1 - tap) * s.c + column_tile * 256;
      for (int i = 0; i < 4; ++i) ptx::load_tile(stage + (2 + i) * kSlab, b, full, column + 64 * i, channel);
    }
  }
}

__device__ inline void store_activations(const CUtensorMap& out, const float (&d)[128], uint32_t buffers, int group, int row, int column) {
  const int thread = threadIdx.x % 128, lane = thread % 32, line = thread / 32 * 16 + lane % 16;
#pragma unroll
  for (int slab = 0; slab < 4; ++slab) {
    const uint32_t buffer = buffers + slab % 2 * kSlab;
    if (thread == 0) ptx::wait_store_reads<1>();
    ptx::sync_warpgroup(1 + group);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      uint32_t packed[4];
#pragma unroll
      for (int m = 0; m < 4; ++m) {
        const __nv_bfloat162 pair = __floats2bfloat162_rn(d[slab * 32 + j * 8 + 2 * m], d[slab * 32 + j * 8 + 2 * m + 1]);
        memcpy(&packed[m], &pair, 4);
      }
      ptx::store_matrices(buffer + line * 128 + ((2 * j + lane / 16) ^ (line % 8)) * 16, packed);
    }
    ptx::fence_async_proxy();
    ptx::sync_warpgroup(1 + group);
    if (thread == 0) ptx::store_tile(out, buffer, column + 64 * slab, row);
  }
}

__device__ inline void store_partials(float* out, const float (&d)[128], const Conv& s, int row, int column_tile) {
  const int thread = threadIdx.x % 128, lane = thread % 32, per_tap = ceil_div(s.c, 256);
#pragma unroll
  for (int i = 0; i < 128; i += 2) {
    const int k = row + thread / 32 * 16 + lane / 4 + i / 2 % 2 * 8, c = column_tile % per_tap * 256 + i / 4 * 8 + lane % 4 * 2;
    if (k < s.k && c < s.c) *reinterpret_cast<float2*>(out + (k * s.taps() + column_tile / per_tap) * s.c + c) = {d[i], d[i + 1]};
  }
}

template <Pass pass>
__global__ __launch_bounds__(384, 1) void convolve(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                                                   const __grid_constant__ CUtensorMap out, float* partials, Conv s, Work work) {
  void* memory = cuda::shared_memory();
  const uint32_t stages = (ptx::shared_address(memory) + 1023) & ~1023u, buffers = stages + kStages * kStage;
  const uint32_t full = buffers + 4 * kSlab, empty = full + 8 * kStages;
  if (threadIdx.x == 0) {
    for (int i = 0; i < kStages; ++i) ptx::barrier_init(full + 8 * i, 1), ptx::barrier_init(empty + 8 * i, 8);
    ptx::fence_async_proxy();
  }
  __syncthreads();

  const auto each_tile = [&](auto body) {
    for (int tile = blockIdx.x; tile < work.row_tiles * work.column_tiles * work.splits; tile += gridDim.x) {
      const int split = tile / (work.row_tiles * work.column_tiles);
      body(tile / work.column_tiles % work.row_tiles * 128, tile % work.column_tiles, split, split * work.steps / work.splits,
           (split + 1) * work.steps / work.splits);
    }
  };
  uint32_t turn = 0;
  if (threadIdx.x < 128) {
    ptx::shrink_registers<40>();
    if (threadIdx.x == 0) each_tile([&](int row, int column_tile, int, int first, int last) {
      for (int step = first; step < last; ++step, ++turn) {
        const uint32_t slot = turn % kStages;
        ptx::barrier_wait(empty + 8 * slot, (turn / kStages & 1) ^ 1);
        ptx::barrier_arrive_expecting(full + 8 * slot, kStage);
        load_step<pass>(a, b, s, stages + slot * kStage, full + 8 * slot, row, column_tile, step);
      }
    });
  } else {
    ptx::grow_registers<232>();
    const int group = threadIdx.x / 128 - 1;
    constexpr bool kAMajor = pass == kWeightGradient, kBMajor = pass != kForward;
    float d[128];
    const auto release = [&] { if (threadIdx.x % 32 == 0) ptx::barrier_arrive(empty + 8 * ((turn - 1) % kStages)); };
    each_tile([&](int row, int column_tile, int split, int first, int last) {
      for (int step = first; step < last; ++step, ++turn) {
        const uint32_t stage = stages + turn % kStages * kStage;
        ptx::barrier_wait(full + 8 * (turn % kStages), turn / kStages & 1);
        ptx::wgmma_fence();
#pragma unroll
        for (int i = 0; i < 4; ++i)
          ptx::wgmma<kAMajor, kBMajor>(d, descriptor<kAMajor>(stage + group * kSlab, i), descriptor<kBMajor>(stage + 2 * kSlab, i), step > first || i > 0);
        ptx::wgmma_commit();
        ptx::wgmma_wait<1>();
        if (step > first) release();
      }
      ptx::wgmma_wait<0>();
      release();
#pragma unroll
      for (float& value : d) ptx::pin(value);
      if constexpr (pass == kWeightGradient) store_partials(partials + size_t(split) * s.k * s.taps() * s.c, d, s, row + 64 * group, column_tile);
      else store_activations(out, d, buffers + 2 * group * kSlab, group, row + 64 * group, column_tile * 256);
    });
    if (threadIdx.x % 128 == 0) ptx::wait_store_reads<0>();
  }
}
// clang-format on
// NOLINTEND

}  // namespace pomona::probe
