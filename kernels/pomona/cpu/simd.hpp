// Lanes on the vectors of the instruction set that the compiler targets.
#pragma once

#include <algorithm>
#include <cstdint>

// GCC 12 warns about its own AVX-512 headers (its bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "pomona/math/traversal.hpp"

namespace pomona::cpu {

template <class Real>
inline constexpr int vector_lanes = xsimd::batch<Real>::size;

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

template <class Real, int lanes = vector_lanes<Real>>
struct VectorLanes {
  using Value = xsimd::make_sized_batch_t<Real, lanes>;
  static constexpr int count = lanes;

  static Value load(const Real* from) { return Value::load_unaligned(from); }
  static void store(Real* to, Value value) { value.store_unaligned(to); }

  static Value load(const std::uint8_t* from) {
    Real widened[lanes];
    std::copy_n(from, lanes, widened);
    return load(widened);
  }

  static void store(std::uint8_t* to, Value value) {
    Real wide[lanes];
    store(wide, value);
    std::transform(wide, wide + lanes, to, [](Real lane) { return static_cast<std::uint8_t>(lane); });
  }

  static Real sum(Value value) {
    Real parts[lanes];
    store(parts, value);
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) parts[i] += parts[i + half];
    }
    return parts[0];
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

}  // namespace pomona::cpu
