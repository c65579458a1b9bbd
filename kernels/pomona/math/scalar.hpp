// Scalar spellings of what SIMD values offer, so that one formula serves a number, a CPU vector and a GPU thread's
// lanes.
#pragma once

#include <cmath>

#include "pomona/core/portable.hpp"

namespace pomona::math {

using std::exp;
using std::log;
using std::log1p;
using std::sqrt;

template <class Real>
POMONA_HD Real select(bool condition, Real if_true, Real if_false) {
  return condition ? if_true : if_false;
}

// These three pass a NaN in `value` through, so that a diverged network is not mistaken for a healthy one.
template <class Value>
POMONA_HD Value at_least(Value value, Value low) {
  return select(value < low, low, value);
}

template <class Value>
POMONA_HD Value at_most(Value value, Value high) {
  return select(value > high, high, value);
}

template <class Value>
POMONA_HD Value clamp(Value value, Value low, Value high) {
  return at_most(at_least(value, low), high);
}

/// The number of the lowest set bit, of which there must be one.
POMONA_HD int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

}  // namespace pomona::math
