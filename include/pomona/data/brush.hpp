// Soft-edged, shaded shapes for drawing pictures. A shader gives the colour at each point of a shape.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "pomona/data/image.hpp"
#include "pomona/data/mask.hpp"
#include "pomona/data/point.hpp"

namespace pomona::brush {

/// Channels from 0 to 255; brighter values saturate when painted.
struct Colour {
  double red = 0;
  double green = 0;
  double blue = 0;

  Colour operator*(double light) const { return {red * light, green * light, blue * light}; }
};

/// `share` is clamped to [0, 1].
inline Colour mix(Colour from, Colour to, double share) {
  const double t = std::clamp(share, 0.0, 1.0);
  return {from.red + t * (to.red - from.red), from.green + t * (to.green - from.green),
          from.blue + t * (to.blue - from.blue)};
}

inline void paint_pixel(Image& image, int y, int x, Colour colour, double opacity = 1) {
  std::uint8_t* pixel = image.pixel(y, x);
  for (const double channel : {colour.red, colour.green, colour.blue}) {
    *pixel = static_cast<std::uint8_t>(*pixel + opacity * (std::min(channel, 255.0) - *pixel));
    ++pixel;
  }
}

/// How bright a unit sphere is at (x, y), from 0 to 1, when lit from the upper left.
inline double light_on_sphere(double x, double y) {
  const double facing = std::sqrt(std::max(0.0, 1 - x * x - y * y));
  return std::max(0.0, 0.77 * facing - 0.4 * x - 0.5 * y);
}

inline constexpr double half_turn = std::numbers::pi;
inline constexpr double up = -half_turn / 2;
inline constexpr double down = half_turn / 2;

/// A shape about an axis, which runs from -1 to 1 ("along") and has a half-width of 1 ("across").
struct Stroke {
  Point centre;
  double angle = 0;
  double half_length = 1;
  double half_width = 1;
};

/// Calls `visit(y, x, along, across, cover)` for each pixel that the shape touches. `depth(along, across)` is how far a
/// point lies inside the outline, in half-widths.
template <class Depth, class Visit>
void for_each_pixel(Extent size, const Stroke& stroke, const Depth& depth, const Visit& visit) {
  const double cos = std::cos(stroke.angle);
  const double sin = std::sin(stroke.angle);
  const double reach_x = std::abs(cos) * stroke.half_length + std::abs(sin) * stroke.half_width + 1;
  const double reach_y = std::abs(sin) * stroke.half_length + std::abs(cos) * stroke.half_width + 1;
  const auto [x0, y0] = stroke.centre;
  const Rectangle bounds{static_cast<int>(x0 - reach_x), static_cast<int>(y0 - reach_y),
                         static_cast<int>(x0 + reach_x) + 1, static_cast<int>(y0 + reach_y) + 1};
  const Rectangle seen = bounds.within(size);
  for (int y = seen.top; y < seen.bottom; ++y) {
    for (int x = seen.left; x < seen.right; ++x) {
      const double along = ((x + 0.5 - x0) * cos + (y + 0.5 - y0) * sin) / stroke.half_length;
      const double across = ((y + 0.5 - y0) * cos - (x + 0.5 - x0) * sin) / stroke.half_width;
      const double cover = depth(along, across) * stroke.half_width + 0.5;
      if (cover > 0) visit(y, x, along, across, std::min(cover, 1.0));
    }
  }
}

template <class Depth, class Shader>
void paint(Image& image, const Stroke& stroke, const Depth& depth, const Shader& shader) {
  for_each_pixel(image.size(), stroke, depth, [&](int y, int x, double along, double across, double cover) {
    paint_pixel(image, y, x, shader(along, across), cover);
  });
}

/// Labels the pixels that `paint` would cover by at least half.
template <class Depth>
void label(Mask& mask, const Stroke& stroke, const Depth& depth, std::uint8_t value) {
  for_each_pixel(mask.size(), stroke, depth, [&](int y, int x, double, double, double cover) {
    if (cover >= 0.5) *mask.pixel(y, x) = value;
  });
}

inline constexpr auto oval = [](double along, double across) { return 1 - std::sqrt(along * along + across * across); };
inline constexpr auto pointed = [](double along, double across) { return 1 - along * along - std::abs(across); };
inline constexpr auto bar = [](double along, double across) {
  return std::abs(along) > 1 ? -1e9 : 1 - std::abs(across);
};

}  // namespace pomona::brush
