// Draws detections and masks onto their photo, for a person to check.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "pomona/core/box.hpp"
#include "pomona/data/image.hpp"
#include "pomona/data/mask.hpp"
#include "pomona/data/palette.hpp"
#include "pomona/math/box_overlap.hpp"

namespace pomona {
namespace picture {

inline constexpr Rgb dark{16, 16, 16};

inline Rectangle grown(Rectangle r, int by) { return {r.left - by, r.top - by, r.right + by, r.bottom + by}; }

/// A frame just inside `r`.
inline void draw_frame(Image& image, Rectangle r, int thickness, Rgb colour) {
  fill(image, {r.left, r.top, r.right, r.top + thickness}, colour);
  fill(image, {r.left, r.bottom - thickness, r.right, r.bottom}, colour);
  fill(image, {r.left, r.top, r.left + thickness, r.bottom}, colour);
  fill(image, {r.right - thickness, r.top, r.right, r.bottom}, colour);
}

inline Rectangle nearest_pixels(const Box& box, Extent size) {
  const auto [x1, y1, x2, y2] = math::clip<double>(box.as<double>(), size.width, size.height);
  const auto nearest = [](double edge) { return static_cast<int>(std::lround(edge)); };
  return {nearest(x1), nearest(y1), nearest(x2), nearest(y2)};
}

/// White on a dark plate in the top left corner. A digit is 5 x 7 dots, one byte a row, and a dot `dot` pixels wide.
inline void draw_count(Image& image, std::size_t count, int dot) {
  constexpr std::uint8_t glyphs[10][7] = {
      {14, 17, 17, 17, 17, 17, 14}, {4, 12, 4, 4, 4, 4, 14},    {14, 17, 1, 2, 4, 8, 31},   {14, 17, 1, 6, 1, 17, 14},
      {2, 6, 10, 18, 31, 2, 2},     {31, 16, 30, 1, 1, 17, 14}, {6, 8, 16, 30, 17, 17, 14}, {31, 1, 2, 4, 8, 8, 8},
      {14, 17, 17, 14, 17, 17, 14}, {14, 17, 17, 15, 1, 2, 12}};
  constexpr int margin = 2, columns = 5, rows = 7;
  const auto fill_dots = [&](int left, int top, int width, int height, Rgb colour) {
    fill(image, {left * dot, top * dot, (left + width) * dot, (top + height) * dot}, colour);
  };
  const std::string digits = std::to_string(count);
  fill_dots(0, 0, static_cast<int>(digits.size()) * (columns + 1) - 1 + 2 * margin, rows + 2 * margin, dark);
  int left = margin;
  for (const char digit : digits) {
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) {
        if ((glyphs[digit - '0'][y] >> (columns - 1 - x) & 1) != 0) fill_dots(left + x, margin + y, 1, 1, white);
      }
    }
    left += columns + 1;
  }
}

}  // namespace picture

/// Outlines every detection given, and writes how many there are. Dark edges keep outlines clear against the sky.
inline void draw_detections(Image& image, std::span<const Detection> detections) {
  using namespace picture;
  const int side = std::max(image.width, image.height);
  const int line = 1 + side / 500;
  const int edge = divide_up(line, 3);
  for (const Detection& detection : detections) {
    draw_frame(image, grown(nearest_pixels(detection.box, image.size()), edge), line + edge, dark);
  }
  for (const Detection& detection : detections) {
    draw_frame(image, nearest_pixels(detection.box, image.size()), line, class_colour(detection.label));
  }
  draw_count(image, detections.size(), std::max(2, side / 170));
}

/// Tints every pixel but the background's halfway to its class's colour.
inline void draw_mask(Image& image, const Mask& mask) {
  require_size(mask, image.size());
  for (std::size_t i = 0; i < mask.labels.size(); ++i) {
    if (mask.labels[i] == 0) continue;
    const Rgb tint = picture::mask_colour(mask.labels[i]);
    for (std::size_t c = 0; c < 3; ++c) image.rgb[3 * i + c] = (image.rgb[3 * i + c] + tint[c]) / 2;
  }
}

}  // namespace pomona
