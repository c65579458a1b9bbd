// The job: a depthwise convolution's forward pass, in which each channel has a small filter of its own.
//     output[pixel][c] = the sum of input[pixel under the window][c] * filter[window row][window column][c]
// An input serves at most 25 multiply-adds, so there is no matrix product here, and all the work is in the loads.
#pragma once

#include "ladders/ladder.hpp"
#include "pomona/math/depthwise.hpp"

namespace ladders {

struct Depthwise {
  math::ConvGeometry geometry;
  const Bf16* input;
  const float* filter;
  Bf16* output;

  /// The library's kernel, as its op makes it.
  template <int size, int stride>
  math::DepthwiseConvolve<Bf16, float, size, stride, math::ConvPass::forward> kernel() const {
    return {math::strips_of(geometry.output), geometry, input, filter, nullptr, nullptr, Activation::none, output};
  }

  static bool suits(const math::ConvGeometry& geometry) {
    return geometry.input.channels % 4 == 0 && (geometry.kernel == 3 || geometry.kernel == 5) && geometry.stride <= 2;
  }
  static Ladder<Depthwise> ladder();
};

}  // namespace ladders
