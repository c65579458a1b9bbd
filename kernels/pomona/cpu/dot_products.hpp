// The multiply-adds that the processor has. Narrow operands go a group at a time: each 32-bit lane multiplies two or
// four neighbours and adds them all to one sum, as quickly as it multiplies one float.
#pragma once

#include <type_traits>

#include "pomona/cpu/simd.hpp"

namespace pomona::cpu {

template <class Real>
struct DotProduct {
  static_assert(std::is_floating_point_v<Real>, "this processor cannot multiply that type");
  using Sum = Real;
  using Vector = xsimd::batch<Sum>;
  static constexpr int group = 1;

  static Vector add(Vector row, Vector columns, Vector sums) { return xsimd::fma(row, columns, sums); }
};

// The dot products are assembly because GCC 12 copies every sum to another register around their intrinsics.
#if defined(__AVX512VNNI__)
#define POMONA_VNNI(instruction, row, columns, sums) \
  asm(instruction " %2, %1, %0" : "+v"((sums).data) : "v"((row).data), "v"((columns).data))
#elif defined(__AVXVNNI__) && !defined(__AVX512F__)
#define POMONA_VNNI(instruction, row, columns, sums) \
  asm("%{vex%} " instruction " %2, %1, %0" : "+x"((sums).data) : "x"((row).data), "x"((columns).data))
#endif

#ifdef __AVX512BF16__
template <>
struct DotProduct<Bf16> {
  using Sum = float;
  using Vector = xsimd::batch<Sum>;
  static constexpr int group = 2;

  static Vector add(Vector row, Vector columns, Vector sums) {
    asm("vdpbf16ps %2, %1, %0" : "+v"((sums).data) : "v"((row).data), "v"((columns).data));
    return sums;
  }
};

/// The type in which activations of type T are multiplied.
template <class T>
using Multiplicand = T;
#else
template <class T>
using Multiplicand = std::conditional_t<std::is_same_v<T, Bf16>, float, T>;
#endif

#if defined(__AVX512BW__) || (defined(__AVX2__) && !defined(__AVX512F__))
inline constexpr bool has_integer_products = true;

template <>
struct DotProduct<std::int16_t> {
  using Sum = std::int32_t;
  using Vector = xsimd::batch<Sum>;
  static constexpr int group = 2;

  static Vector add(Vector row, Vector columns, Vector sums) {
#if defined(POMONA_VNNI)
    POMONA_VNNI("vpdpwssd", row, columns, sums);
#else
    Vector products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+v"((sums).data), "=&v"(products.data)
        : "v"((row).data), "v"((columns).data));
#endif
    return sums;
  }
};
#else
inline constexpr bool has_integer_products = false;
#endif

#ifdef POMONA_VNNI
/// Rows are unsigned, and the columns' bytes are read as signed.
template <>
struct DotProduct<std::uint8_t> {
  using Sum = std::int32_t;
  using Vector = xsimd::batch<Sum>;
  static constexpr int group = 4;

  static Vector add(Vector row, Vector columns, Vector sums) {
    POMONA_VNNI("vpdpbusd", row, columns, sums);
    return sums;
  }
};

/// The type in which 8-bit values are multiplied. Without VNNI the byte products saturate, so the values are widened.
using Int8Multiplicand = std::uint8_t;
#undef POMONA_VNNI
#else
using Int8Multiplicand = std::int16_t;
#endif

}  // namespace pomona::cpu
