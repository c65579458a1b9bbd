// An activation as z * clamp(slope * z + offset, 0, 1), which is two instructions and no branch, and keeps a NaN.
#pragma once

#include <cmath>

#include "pomona/core/error.hpp"
#include "pomona/cuda/lanes.hpp"
#include "pomona/math/activation.hpp"

namespace pomona::cuda::fused {

struct Ramp {
  float slope, offset;

  static bool can_be(Activation activation) { return activation != Activation::hard_sigmoid; }

  static Ramp of(Activation activation) {
    require(can_be(activation), "this kernel cannot end in a hard sigmoid");
    if (activation == Activation::hard_swish) return {1.0F / 6, 0.5F};
    return activation == Activation::relu ? Ramp{0x1p127F, 0} : Ramp{0, 1};
  }

  template <int count>
  POMONA_DEVICE Vector<count> operator()(const Vector<count>& z) const {
    return each_lane<Vector<count>>(
        [&](int i) { return z.lanes[i] * fminf(fmaxf(z.lanes[i] * slope + offset, 0.0F), 1.0F); });
  }
};

}  // namespace pomona::cuda::fused
