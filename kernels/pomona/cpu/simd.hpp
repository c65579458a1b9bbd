// Lanes on the vectors of the instruction set that the compiler targets.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>

// GCC 12 warns about its own AVX-512 headers (its bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#if defined(__AVX512BW__) && !defined(__OPTIMIZE__) && !defined(__clang__)
// In a debug build these two are macros, whose casts refuse what xsimd 8.1 gives them.
#include <immintrin.h>
#undef _mm512_mask_blend_epi8
#undef _mm512_mask_blend_epi16
#define _mm512_mask_blend_epi8(mask, a, b) _mm512_mask_mov_epi8(a, mask, b)
#define _mm512_mask_blend_epi16(mask, a, b) _mm512_mask_mov_epi16(a, mask, b)
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "pomona/core/bf16.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::cpu {

template <class Real>
inline constexpr int vector_lanes = xsimd::batch<Real>::size;

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

inline constexpr int cache_line = 64;

/// Keeps rows that are read or written together out of each other's cache sets.
template <class T>
Index staggered(Index count) {
  constexpr Index line = cache_line / sizeof(T);
  return (divide_up(count, line) | 1) * line;
}

/// The compiler's own vectors, which can change the width of their lanes as xsimd's cannot.
template <class T, int lanes>
using PlainVector [[gnu::vector_size(lanes * sizeof(T))]] = T;

template <class To, class From>
[[gnu::always_inline]] inline To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// Memory may hold Real, bytes, 16-bit integers or, for float, Bf16. Stores convert as static_cast does.
template <class Real, int lanes = vector_lanes<Real>>
struct VectorLanes {
  using Value = xsimd::make_sized_batch_t<Real, lanes>;
  using Words = PlainVector<std::uint32_t, lanes>;
  static constexpr int count = lanes;

  static Value load(const Real* from) { return Value::load_unaligned(from); }
  static void store(Real* to, Value value) { value.store_unaligned(to); }

  /// Loops take a few kilobytes one vector of channels at a time, an order that the processor cannot foresee.
  static void fetch_after(const void* address) {
    constexpr std::uintptr_t distance = 8192;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + distance), 0, 2);
  }

  static Value load(const Bf16* from) { return same_bits<Value>(widen<std::uint16_t>(from) << 16); }

  static void store(Bf16* to, Value value) {
#if defined(__AVX512BF16__) && defined(__AVX512VL__)
    if constexpr (lanes == 16) return put(to, _mm512_cvtneps_pbh(value));
    if constexpr (lanes == 8) return put(to, _mm256_cvtneps_pbh(value));
#endif
    const auto bits = same_bits<Words>(value);
    const Words rounded = (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
    narrow<std::uint16_t>(to, same_bits<Words>(select(xsimd::isnan(value), same_bits<Value>(Words{} + 0x7fffU),
                                                      same_bits<Value>(rounded))));
  }

  static Value load(const std::uint8_t* from) {
    return same_bits<Value>(__builtin_convertvector(same_bits<Integers>(widen<std::uint8_t>(from)), Reals));
  }

  template <std::integral Narrow>
  static void store(Narrow* to, Value value) {
    narrow<Narrow>(to, same_bits<Words>(__builtin_convertvector(same_bits<Reals>(value), Integers)));
  }

  static Real sum(Value value) {
    Real parts[lanes];
    store(parts, value);
    if constexpr (sizeof parts > 16) {
      using Half = VectorLanes<Real, lanes / 2>;
      return Half::sum(Half::load(parts) + Half::load(parts + lanes / 2));
    } else if constexpr (lanes == 4) {
      return (parts[0] + parts[2]) + (parts[1] + parts[3]);
    } else {
      return parts[0] + parts[1];
    }
  }

  /// Unsigned integers, each in the low bits of its lane.
  template <class Narrow>
  static Words widen(const void* from) {
    PlainVector<Narrow, lanes> packed;
    std::memcpy(&packed, from, sizeof packed);
    // GCC 12 would do these in halves.
#ifdef __AVX512F__
    if constexpr (sizeof packed == 32)
      return same_bits<Words>(_mm512_maskz_cvtepu16_epi32(0xffff, same_bits<__m256i>(packed)));
#endif
#ifdef __AVX2__
    if constexpr (lanes == 8 && sizeof packed == 16)
      return same_bits<Words>(_mm256_cvtepu16_epi32(same_bits<__m128i>(packed)));
#endif
    return __builtin_convertvector(__builtin_convertvector(packed, PlainVector<std::uint16_t, lanes>), Words);
  }

 private:
  using Reals = PlainVector<Real, lanes>;
  using Integers = PlainVector<std::int32_t, lanes>;

  static void put(void* to, const auto& bits) { std::memcpy(to, &bits, sizeof bits); }

  template <class Narrow>
  static void narrow(void* to, Words words) {
    const auto halves = __builtin_convertvector(words, PlainVector<std::uint16_t, lanes>);
    put(to, __builtin_convertvector(halves, PlainVector<Narrow, lanes>));
  }
};

/// Covers [0, count) with calls of `body(lanes, first)`: whole vectors, then a half one, then single elements.
/// Channel counts are mostly multiples of eight, so the single elements are rare.
template <class Real, class Body>
[[gnu::always_inline]] inline void for_each_lanes(int count, Body&& body) {
  constexpr int lanes = vector_lanes<Real>;
  int first = 0;
  for (; first + lanes <= count; first += lanes) body(VectorLanes<Real>{}, first);
  if constexpr (lanes >= 16) {
    if (first + lanes / 2 <= count) {
      body(VectorLanes<Real, lanes / 2>{}, first);
      first += lanes / 2;
    }
  }
  for (; first < count; ++first) body(math::OneLane<Real>{}, first);
}

/// Copies `count` elements, which may change their type by way of Real.
template <class Real, class From, class To>
[[gnu::always_inline]] inline void convert(const From* from, int count, To* to) {
  for_each_lanes<Real>(count,
                       [&]<class Lanes>(Lanes /*lanes*/, int i) { Lanes::store(to + i, Lanes::load(from + i)); });
}

}  // namespace pomona::cpu
