// A backbone's first layers as one kernel, for back ends with `fuses_layers`:
//     y = max_pool(activate(normalize(8-bit RGB) * filter + bias)), where the convolution has stride 2
#pragma once

#include <cstdint>

#include "pomona/core/bf16.hpp"
#include "pomona/core/shape.hpp"
#include "pomona/math/activation.hpp"

namespace pomona::math {

template <int window, int width, Activation function, bool max_pooled>
struct StemDesign {
  static constexpr int kernel = window;
  static constexpr int outputs = width;
  static constexpr Activation activation = function;
  static constexpr bool pooled = max_pooled;
  static_assert(!pooled || activation == Activation::relu, "the pool comes first, so the activation must not fall");

  /// A row of the filter, and then the whole of it, is padded with zeros to suit tensor cores.
  static constexpr int row_depth = round_up(3 * kernel, 8);
  static constexpr int depth = round_up(kernel * row_depth, 16);
};

using ResNetStem = StemDesign<7, 64, Activation::relu, true>;
using MobileNetStem = StemDesign<3, 16, Activation::hard_swish, false>;
using HrNetStem = StemDesign<3, 64, Activation::relu, false>;

/// packed = weights * scale, in Design::outputs * Design::depth elements.
template <class Design>
struct PackStemFilter {
  const float* weights;
  const float* scale;
  Bf16* packed;
};

/// Pixels are read this many at a time, so it must divide the width of their map.
inline constexpr int stem_run = 4;

template <class Design>
struct Stem {
  Shape input;
  Extent output;
  const std::uint8_t* rgb;
  const Extent* photo_sizes;
  const Bf16* packed_filter;
  const float* bias;
  Bf16* y;
};

}  // namespace pomona::math
