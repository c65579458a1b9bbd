// Pixels that someone else owns, such as a camera's buffer: rows of 8-bit colours, top row first.
#pragma once

#include "pomona/core/error.hpp"
#include "pomona/data/image.hpp"

namespace pomona {

/// The order of a pixel's bytes in memory. A fourth byte is ignored.
enum class PixelFormat { rgb, bgr, rgba, bgra };

inline void require_rgb(const Image& photo) {
  require(photo.width > 0 && photo.height > 0 && std::ssize(photo.rgb) == 3 * photo.size().area(), "an image of ",
          photo.width, 'x', photo.height, " with ", photo.rgb.size(), " bytes is not 8-bit RGB");
}

struct Frame {
  const void* pixels = nullptr;
  int width = 0;
  int height = 0;
  /// Bytes from one row to the next. 0 if rows have no padding.
  Index stride = 0;
  PixelFormat format = PixelFormat::rgb;

  static Frame of(const Image& image) {
    require_rgb(image);
    return {image.rgb.data(), image.width, image.height};
  }

  Extent size() const { return {.height = height, .width = width}; }
  Index pixel_bytes() const { return format == PixelFormat::rgb || format == PixelFormat::bgr ? 3 : 4; }
  Index row_bytes() const { return stride == 0 ? pixel_bytes() * width : stride; }
  /// Which of a pixel's bytes is red. Blue is at the other end, 2 - red().
  int red() const { return format == PixelFormat::rgb || format == PixelFormat::rgba ? 0 : 2; }

  const std::uint8_t* pixel(int y, int x) const {
    return static_cast<const std::uint8_t*>(pixels) + y * row_bytes() + x * pixel_bytes();
  }

  /// The part of `rectangle` that lies on the frame.
  Frame part(Rectangle rectangle) const {
    const Rectangle seen = rectangle.within(size());
    return {pixel(seen.top, seen.left), seen.right - seen.left, seen.bottom - seen.top, row_bytes(), format};
  }

  void copy_row_as_rgb(int y, std::uint8_t* to) const {
    const std::uint8_t* from = pixel(y, 0);
    if (format == PixelFormat::rgb) {
      std::copy_n(from, 3 * width, to);
      return;
    }
    const Index step = pixel_bytes(), first = red();
    for (const std::uint8_t* end = from + step * width; from != end; from += step) {
      *to++ = from[first];
      *to++ = from[1];
      *to++ = from[2 - first];
    }
  }
};

}  // namespace pomona
