// One pass of a convolution as NVIDIA's libraries take it: NHWC maps and a KRSC filter, all in bf16.
#pragma once

#include "pass.hpp"
#include "pomona/core/bf16.hpp"
#include "pomona/math/conv.hpp"

namespace bench {

/// A pass writes one operand and reads the other two. In a backward pass, `output` and the written one are gradients.
/// A filter gradient is written as one whole filter for each level.
struct ConvolutionCall {
  Pass pass;
  pomona::math::ConvGeometry geometry;
  const pomona::Bf16* input;
  const pomona::Bf16* filter;
  const pomona::Bf16* output;
  bool depthwise = false;

  int filter_inputs() const { return depthwise ? 1 : geometry.input.channels; }
  pomona::Index filter_size() const {
    return pomona::Index{geometry.output.channels} * geometry.kernel * geometry.kernel * filter_inputs();
  }

  const pomona::Bf16* result() const {
    return pass == Pass::forward ? output : pass == Pass::input_gradient ? input : filter;
  }

  ConvolutionCall on_level(int level) const {
    const pomona::Shape& from = geometry.input;
    const pomona::Shape& to = geometry.output;
    return {
        pass,
        {from.with_extent(from.extents[level]), to.with_extent(to.extents[level]), geometry.kernel, geometry.stride},
        input + from.first_pixel(level) * from.channels,
        filter + (pass == Pass::filter_gradient ? level * filter_size() : 0),
        output + to.first_pixel(level) * to.channels,
        depthwise};
  }
};

}  // namespace bench
