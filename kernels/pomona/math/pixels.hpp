// 8-bit RGB to network input: y = (x - mean) / deviation inside each photo, and zero in the padding around it.
#pragma once

#include <cstdint>

#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class T, class Real>
struct NormalizePixels {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  Shape shape;
  const std::uint8_t* rgb;
  const Extent* photo_sizes;
  T* y;

  POMONA_HD void operator()(Index pixel) const {
    // ImageNet's statistics, which every supported set of pretrained weights expects.
    constexpr Real mean[3] = {123.675F, 116.28F, 103.53F};
    constexpr Real deviation[3] = {58.395F, 57.12F, 57.375F};
    const Position at = shape.position(pixel);
    const bool inside = photo_sizes[at.image].contains(at.y, at.x);
    POMONA_UNROLL
    for (int c = 0; c < 3; ++c) {
      y[3 * pixel + c] = static_cast<T>(inside ? (static_cast<Real>(rgb[3 * pixel + c]) - mean[c]) / deviation[c] : 0);
    }
  }
};

}  // namespace pomona::math
