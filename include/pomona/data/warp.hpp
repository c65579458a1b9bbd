// Resamples a photo and its mask together through an affine map: bilinear for the photo, nearest for the mask.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "pomona/data/image.hpp"
#include "pomona/data/mask.hpp"
#include "pomona/data/point.hpp"

namespace pomona::warping {

/// Source positions are stepped in fixed point, so whole-pixel moves and mirrors are exact.
inline constexpr int fraction_bits = 32;
inline constexpr int weight_bits = 8;

inline Index fixed(double value) { return std::llround(std::ldexp(value, fraction_bits)); }

/// The two pixels whose centres lie either side of a position, and the second's weight. Edges repeat.
struct Neighbours {
  Neighbours(Index position, int side) {
    const Index from_centre = std::max<Index>(position - (Index{1} << (fraction_bits - 1)), 0);
    first = static_cast<int>(from_centre >> fraction_bits);
    second = std::min(first + 1, side - 1);
    weight = static_cast<std::uint32_t>(from_centre) >> (fraction_bits - weight_bits);
  }

  /// Unscaled: the result has `weight_bits` more bits.
  std::uint32_t blend(std::uint32_t at_first, std::uint32_t at_second) const {
    return (at_first << weight_bits) + (at_second - at_first) * weight;
  }

  int first;
  int second;
  std::uint32_t weight;
};

/// Paints the pixels of the canvases that the source covers. `source_of(Point)` is where a point of theirs comes from.
template <class Affine>
void warp(const Image& image, const Mask& mask, const Affine& source_of, Image& image_canvas, Mask& mask_canvas) {
  constexpr std::uint32_t half = 1U << (2 * weight_bits - 1);
  // Locals, because a write through a byte pointer could otherwise change any of them.
  const Extent size = image.size(), canvas = image_canvas.size();
  const std::uint8_t* const pixels = image.rgb.data();
  const std::uint8_t* const labels = mask.labels.data();
  for (int row = 0; row < canvas.height; ++row) {
    const Point start = source_of(Point{0.5, row + 0.5}), next = source_of(Point{1.5, row + 0.5});
    const Index step_x = fixed(next.x - start.x), step_y = fixed(next.y - start.y);
    Index x = fixed(start.x), y = fixed(start.y);
    std::uint8_t* pixel = image_canvas.pixel(row, 0);
    std::uint8_t* label = mask_canvas.pixel(row, 0);
    for (int column = 0; column < canvas.width; ++column, x += step_x, y += step_y, pixel += 3, ++label) {
      const int nearest_x = static_cast<int>(x >> fraction_bits), nearest_y = static_cast<int>(y >> fraction_bits);
      if (!size.contains(nearest_y, nearest_x)) continue;
      *label = labels[Index{nearest_y} * size.width + nearest_x];
      const Neighbours across(x, size.width), down(y, size.height);
      const std::uint8_t* upper = pixels + Index{3} * down.first * size.width;
      const std::uint8_t* lower = pixels + Index{3} * down.second * size.width;
      const Index left = Index{3} * across.first, right = Index{3} * across.second;
      POMONA_UNROLL
      for (int c = 0; c < 3; ++c) {
        const std::uint32_t value = down.blend(across.blend(upper[left + c], upper[right + c]),
                                               across.blend(lower[left + c], lower[right + c]));
        pixel[c] = static_cast<std::uint8_t>((value + half) >> (2 * weight_bits));
      }
    }
  }
}

}  // namespace pomona::warping
