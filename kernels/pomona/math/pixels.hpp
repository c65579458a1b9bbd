// 8-bit RGB to network input: y = (x - mean) / deviation inside each photo, and zero in the padding around it.
#pragma once

#include <cstdint>

#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// `shape` has one channel, so that a place is a whole pixel.
template <class T, class Real>
struct NormalizePixels {
  static constexpr Traversal traversal = Traversal::pixels;
  static constexpr int most_lanes = 1;
  Shape shape;
  const std::uint8_t* rgb;
  const Extent* photo_sizes;
  T* y;

  // ImageNet's statistics, which every supported set of pretrained weights expects.
  POMONA_HD static Real mean(int colour) { return colour == 0 ? 123.675F : colour == 1 ? 116.28F : 103.53F; }
  POMONA_HD static Real scale(int colour) { return Real(1) / (colour == 0 ? 58.395F : colour == 1 ? 57.12F : 57.375F); }

  template <class At>
  POMONA_HD void operator()(At at) const {
    const bool inside = photo_sizes[at.image].contains(at.y, at.x);
    POMONA_UNROLL
    for (int c = 0; c < 3; ++c) {
      const Index i = 3 * at.pixel + c;
      y[i] = static_cast<T>(inside ? (static_cast<Real>(rgb[i]) - mean(c)) * scale(c) : 0);
    }
  }
};

}  // namespace pomona::math
