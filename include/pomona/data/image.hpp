// A photo in memory: rows of 8-bit RGB, top row first, with no padding.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "pomona/core/shape.hpp"

namespace pomona {

using Rgb = std::array<std::uint8_t, 3>;

struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> rgb;

  static Image black(Extent size) { return {size.width, size.height, std::vector<std::uint8_t>(3 * size.area())}; }

  /// As black(), in the memory that it already has.
  void blacken(Extent size) {
    width = size.width;
    height = size.height;
    rgb.assign(3 * size.area(), 0);
  }

  Extent size() const { return {.height = height, .width = width}; }
  std::uint8_t* pixel(int y, int x) { return rgb.data() + 3 * (Index{y} * width + x); }
  const std::uint8_t* pixel(int y, int x) const { return rgb.data() + 3 * (Index{y} * width + x); }

  friend bool operator==(const Image&, const Image&) = default;
};

/// Whole pixels: columns [left, right) of rows [top, bottom).
struct Rectangle {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  Rectangle within(Extent size) const {
    return {std::max(left, 0), std::max(top, 0), std::min(right, size.width), std::min(bottom, size.height)};
  }
  bool empty() const { return right <= left || bottom <= top; }
};

/// The part of `rectangle` that lies on the image.
inline Image crop(const Image& image, Rectangle rectangle) {
  const Rectangle seen = rectangle.within(image.size());
  Image part = Image::black({seen.bottom - seen.top, seen.right - seen.left});
  for (int y = 0; y < part.height; ++y)
    std::copy_n(image.pixel(seen.top + y, seen.left), 3 * part.width, part.pixel(y, 0));
  return part;
}

/// Paints the part of `rectangle` that lies on the image.
inline void fill(Image& image, Rectangle rectangle, Rgb colour) {
  const Rectangle seen = rectangle.within(image.size());
  for (int y = seen.top; y < seen.bottom; ++y) {
    for (int x = seen.left; x < seen.right; ++x) std::copy_n(colour.data(), 3, image.pixel(y, x));
  }
}

}  // namespace pomona
