// What 8-bit codes stand for. A weight is its signed code times a step of its output channel. An input is its unsigned
// code, less the code of zero, times one step for the whole map.
#pragma once

#include "pomona/math/conv.hpp"

namespace pomona::math {

/// The step that gives the largest of a channel's weights the code 127.
template <class Value>
Value weight_step(Value largest) {
  return at_least(largest, Value(1e-30F)) / Value(127);
}

struct InputCodes {
  static constexpr float highest = 255;
  float step = 1;
  float zero = 0;

  /// Covers the range and, so that padding is exact, zero.
  static InputCodes over(float low, float high) {
    low = at_most(low, 0.0F);
    const float spacing = at_least(at_least(high, 0.0F) - low, 1e-20F) / highest;
    return {spacing, std::round(-low / spacing)};
  }
};

/// PackFilter for the forward pass of a layer that a back end may calibrate, or multiply in 8 bits.
template <class T, class Real>
struct PackLayerFilter {
  PackFilter<T, Real> filter;
  int layer;
  const Real* input_range;  ///< Lowest and highest, or null if the layer is not calibrated.
};

}  // namespace pomona::math
