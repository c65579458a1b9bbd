// What the corruptions work on, and how they share it among threads. Values are grey levels, from 0 to 255.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "pomona/core/random.hpp"
#include "pomona/cpu/threads.hpp"
#include "pomona/data/image.hpp"

namespace pomona::corruptions {

inline constexpr int severities = 5;

/// A corruption's parameters, from the mildest to the harshest.
template <class Parameters>
struct BySeverity {
  Parameters levels[severities];

  constexpr Parameters operator[](int severity) const { return levels[severity - 1]; }
};

/// One channel of real numbers. It is addressed like an Image, so one filter serves both.
struct Plane {
  int width = 0;
  int height = 0;
  std::vector<float> values;

  static Plane black(Extent size) { return {size.width, size.height, std::vector<float>(size.area())}; }

  Extent size() const { return {.height = height, .width = width}; }
  float* pixel(int y, int x) { return values.data() + Index{y} * width + x; }
  const float* pixel(int y, int x) const { return values.data() + Index{y} * width + x; }
};

template <class Picture>
inline constexpr int channels_of = std::is_same_v<Picture, Image> ? 3 : 1;

/// Clips and truncates. The nudge keeps a whole level that rounding has left just short.
inline std::uint8_t truncated(float level) {
  return static_cast<std::uint8_t>(std::clamp(static_cast<int>(level + 1e-3F), 0, 255));
}

inline void store(const float* levels, int count, float* out) { std::copy_n(levels, count, out); }

inline void store(const float* levels, int count, std::uint8_t* out) {
#pragma omp simd
  for (int i = 0; i < count; ++i) out[i] = truncated(levels[i]);
}

/// Rows are independent, and each draws from its own fork of a Random, so the number of threads changes nothing.
template <class Body>
void for_each_row(Extent size, const Body& body) {
  cpu::parallel_ranges(size.height, size.area(), [&](Index begin, Index end) {
    for (Index y = begin; y < end; ++y) body(static_cast<int>(y));
  });
}

/// `draw(random)` at every point.
template <class Draw>
Plane random_plane(Extent size, const Random& random, const Draw& draw) {
  Plane plane = Plane::black(size);
  for_each_row(size, [&](int y) {
    Random stream = random.fork(y);
    std::generate_n(plane.pixel(y, 0), size.width, [&] { return static_cast<float>(draw(stream)); });
  });
  return plane;
}

using Levels = std::array<float, 3>;

/// The photo with each pixel replaced by `recolour(y, x, its levels)`.
template <class Recolour>
Image recoloured(const Image& photo, const Recolour& recolour) {
  Image result = Image::black(photo.size());
  for_each_row(photo.size(), [&](int y) {
    const int width = photo.width;
    std::vector<float> row(photo.pixel(y, 0), photo.pixel(y, width));
    float* pixel = row.data();
    for (int x = 0; x < width; ++x, pixel += 3) {
      const Levels levels = recolour(y, x, Levels{pixel[0], pixel[1], pixel[2]});
      pixel[0] = levels[0];
      pixel[1] = levels[1];
      pixel[2] = levels[2];
    }
    store(row.data(), 3 * width, result.pixel(y, 0));
  });
  return result;
}

}  // namespace pomona::corruptions
