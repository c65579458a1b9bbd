// Marks code that both the host compiler and nvcc's device pass compile.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define POMONA_HD __host__ __device__ __forceinline__
#else
#define POMONA_HD inline
#endif

#if defined(__CUDA_ARCH__)
#define POMONA_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define POMONA_UNROLL
#else
#define POMONA_UNROLL _Pragma("GCC unroll 32")
#endif

namespace pomona {

/// Counts and offsets of elements, which pass 2^31 in large batches.
using Index = std::int64_t;

template <class T>
POMONA_HD constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
POMONA_HD constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace pomona
