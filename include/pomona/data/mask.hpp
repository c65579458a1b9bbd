// A class for every pixel of a photo: rows of 8-bit labels, top row first, with no padding. Label 0 is the background.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/core/shape.hpp"

namespace pomona {

struct Mask {
  /// A pixel that enters neither the loss nor any score. Classes have the labels below it.
  static constexpr std::uint8_t ignored = 255;

  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> labels;

  static Mask filled(Extent size, std::uint8_t label = 0) {
    return {size.width, size.height, std::vector<std::uint8_t>(size.area(), label)};
  }

  Extent size() const { return {.height = height, .width = width}; }
  std::uint8_t* pixel(int y, int x) { return labels.data() + Index{y} * width + x; }
  const std::uint8_t* pixel(int y, int x) const { return labels.data() + Index{y} * width + x; }

  friend bool operator==(const Mask&, const Mask&) = default;
};

inline void require_size(const Mask& mask, Extent size) {
  require(mask.size() == size, "the mask is ", mask.width, 'x', mask.height, " and should be ", size.width, 'x',
          size.height);
}

/// Each pixel takes the label under its centre. `resized` keeps the memory that it has.
inline void resize_into(Mask& resized, const Mask& mask, Extent size) {
  require(std::min({mask.width, mask.height, size.width, size.height}) > 0, "cannot resize a mask of ", mask.width, 'x',
          mask.height, " to ", size.width, 'x', size.height);
  resized.width = size.width;
  resized.height = size.height;
  resized.labels.resize(size.area());
  for (int y = 0; y < size.height; ++y) {
    const std::uint8_t* from =
        mask.pixel(static_cast<int>((2 * Index{y} + 1) * mask.height / (2 * Index{size.height})), 0);
    std::uint8_t* to = resized.pixel(y, 0);
    // The same quotient along the row, without a division for each pixel.
    const Index step = 2 * Index{mask.width}, divisor = 2 * Index{size.width};
    for (Index x = 0, rest = mask.width; x < size.width; ++x, rest += step) {
      for (; rest >= divisor; rest -= divisor) ++from;
      to[x] = *from;
    }
  }
}

inline Mask resize(const Mask& mask, Extent size) {
  Mask resized;
  resize_into(resized, mask, size);
  return resized;
}

}  // namespace pomona
