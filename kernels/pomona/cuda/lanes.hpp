// Adjacent channels in one thread's registers. They move in accesses of up to 16 bytes, and compute in float.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "pomona/cuda/intrinsics.hpp"
#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::cuda {

template <class T, int count>
struct alignas(std::min<std::size_t>(16, sizeof(T) * count)) Packet {
  T lanes[count];
};

/// A Result whose lane i is formula(i).
template <class Result, class Formula>
POMONA_HD Result each_lane(Formula formula) {
  Result result;
  POMONA_UNROLL
  for (int i = 0; i < static_cast<int>(std::extent_v<decltype(result.lanes)>); ++i) result.lanes[i] = formula(i);
  return result;
}

template <int count>
struct Vector {
  struct Mask {
    bool lanes[count];
  };

  float lanes[count];

  Vector() = default;

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  POMONA_HD Vector(Number value) {
    for (float& lane : lanes) lane = static_cast<float>(value);
  }

#define POMONA_LANEWISE(Result, op)                                            \
  friend POMONA_HD Result operator op(const Vector& a, const Vector& b) {      \
    return each_lane<Result>([&](int i) { return a.lanes[i] op b.lanes[i]; }); \
  }
  POMONA_LANEWISE(Vector, +)
  POMONA_LANEWISE(Vector, -)
  POMONA_LANEWISE(Vector, *)
  POMONA_LANEWISE(Vector, /)
  POMONA_LANEWISE(Mask, <)
  POMONA_LANEWISE(Mask, >)
  POMONA_LANEWISE(Mask, <=)
  POMONA_LANEWISE(Mask, >=)
  POMONA_LANEWISE(Mask, ==)
#undef POMONA_LANEWISE

  POMONA_HD Vector& operator+=(const Vector& other) { return *this = *this + other; }
  POMONA_HD Vector& operator-=(const Vector& other) { return *this = *this - other; }
  POMONA_HD Vector& operator*=(const Vector& other) { return *this = *this * other; }
  POMONA_HD Vector& operator/=(const Vector& other) { return *this = *this / other; }

  friend POMONA_HD Vector operator-(const Vector& a) {
    return each_lane<Vector>([&](int i) { return -a.lanes[i]; });
  }
  friend POMONA_HD Vector sqrt(const Vector& a) {
    return each_lane<Vector>([&](int i) { return std::sqrt(a.lanes[i]); });
  }
  friend POMONA_HD Vector exp(const Vector& a) {
    return each_lane<Vector>([&](int i) { return std::exp(a.lanes[i]); });
  }
  friend POMONA_HD Vector log(const Vector& a) {
    return each_lane<Vector>([&](int i) { return std::log(a.lanes[i]); });
  }
  friend POMONA_HD Vector select(const Mask& mask, Vector if_true, Vector if_false) {
    return each_lane<Vector>([&](int i) { return math::select(mask.lanes[i], if_true.lanes[i], if_false.lanes[i]); });
  }
};

template <int lane_count>
struct WideLanes {
  using Value = Vector<lane_count>;
  static constexpr int count = lane_count;

  template <class T>
  POMONA_HD static Value load(const T* from) {
    const auto packet = load_aligned<Packet<T, count>>(from);
    return each_lane<Value>([&](int i) { return static_cast<float>(packet.lanes[i]); });
  }

  template <class T>
  POMONA_HD static void store(T* to, const Value& value) {
    store_aligned(to, each_lane<Packet<T, count>>([&](int i) { return static_cast<T>(value.lanes[i]); }));
  }

  POMONA_HD static float sum(const Value& value) {
    float total = 0;
    for (const float lane : value.lanes) total += lane;
    return total;
  }
};

template <int count>
using Lanes = std::conditional_t<count == 1, math::OneLane<float>, WideLanes<count>>;

}  // namespace pomona::cuda
