// Elastic distortion, pixelation and JPEG compression.
#pragma once

#include <cmath>

#include "pomona/data/corruptions/filter.hpp"
#include "pomona/data/corruptions/resample.hpp"
#include "pomona/data/image_file.hpp"

namespace pomona::corruptions {

/// Noise from -bound to bound, smoothed by a Gaussian whose deviation is a hundredth of each side. That filter would
/// grow with the photo, so a large photo's noise is drawn on a coarser grid, as weak as a cell's mean would be.
inline Plane smooth_noise(Extent size, double bound, const Random& random) {
  constexpr int finest = 512;
  const Extent grid{std::min(size.height, finest), std::min(size.width, finest)};
  const double cell_bound = bound * std::sqrt(static_cast<double>(grid.area()) / static_cast<double>(size.area()));
  Plane noise = random_plane(grid, random, [&](Random& stream) { return stream.uniform(-cell_bound, cell_bound); });
  const auto radius = [](int side) { return static_cast<int>(std::lround(3 * (0.01 * side))); };
  noise = filtered(noise, gaussian(0.01 * grid.height, radius(grid.height), 0), Edge::mirror);
  noise = filtered(noise, gaussian(0.01 * grid.width, 0, radius(grid.width)), Edge::mirror);
  const auto axis = [](int cells, int side) { return linear_axis(cells, side, (cells - 1.0) / (side - 1)); };
  return resampled(noise, axis(grid.height, size.height), axis(grid.width, size.width));
}

inline Levels levels_between_pixels(const Image& photo, float y, float x) {
  const float top = std::floor(y), left = std::floor(x);
  const auto row = [&](int step) { return inside(static_cast<int>(top) + step, photo.height, Edge::mirror); };
  const auto column = [&](int step) {
    return Index{3} * inside(static_cast<int>(left) + step, photo.width, Edge::mirror);
  };
  const std::uint8_t *upper = photo.pixel(row(0), 0), *lower = photo.pixel(row(1), 0);
  const Index first = column(0), second = column(1);
  const auto blend = [](float from, float to, float share) { return from + share * (to - from); };
  Levels levels;
  POMONA_UNROLL
  for (int c = 0; c < 3; ++c) {
    levels[c] = blend(blend(upper[first + c], upper[second + c], x - left),
                      blend(lower[first + c], lower[second + c], x - left), y - top);
  }
  return levels;
}

inline Image elastic_transform(const Image& photo, int severity, Random random) {
  const double bound = 0.005 * photo.height * BySeverity<double>{12.5, 16.25, 21.25, 25, 30}[severity];
  const Plane down = smooth_noise(photo.size(), bound, random.fork("down"));
  const Plane right = smooth_noise(photo.size(), bound, random.fork("right"));
  return recoloured(photo, [&](int y, int x, Levels /*levels*/) {
    return levels_between_pixels(photo, static_cast<float>(y) + *down.pixel(y, x),
                                 static_cast<float>(x) + *right.pixel(y, x));
  });
}

inline Image pixelate(const Image& photo, int severity, Random /*random*/) {
  const double scale = BySeverity<double>{0.6, 0.5, 0.4, 0.3, 0.25}[severity];
  const int height = static_cast<int>(photo.height * scale), width = static_cast<int>(photo.width * scale);
  // Pillow shrinks one axis at a time, and rounds in between.
  const Image narrow = resampled(photo, nearest_axis(photo.height, photo.height), box_axis(photo.width, width));
  const Image small = resampled(narrow, box_axis(photo.height, height), nearest_axis(width, width));
  return resampled(small, nearest_axis(height, photo.height), nearest_axis(width, photo.width));
}

inline Image jpeg_compression(const Image& photo, int severity, Random /*random*/) {
  const std::string name = "jpeg_compression";
  return decode_image(encode_jpeg(photo, BySeverity<int>{25, 18, 15, 10, 7}[severity], name), name);
}

}  // namespace pomona::corruptions
