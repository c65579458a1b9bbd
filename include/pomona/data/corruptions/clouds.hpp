// A cloud-like fractal on a square that wraps round, by the diamond-square algorithm.
#pragma once

#include "pomona/data/corruptions/plane.hpp"

namespace pomona::corruptions {

/// From 0 to 1. `side` is a power of two. Detail of half the size is fainter by `decay`.
inline Plane clouds(int side, double decay, const Random& random) {
  Plane map = Plane::black({side, side});
  const auto at = [&](int y, int x) -> float& { return *map.pixel(y & (side - 1), x & (side - 1)); };
  double amplitude = 1;
  for (int half = side / 2; half >= 1; half /= 2, amplitude /= decay) {
    // Sets points `2 * half` apart from (top, left) on, each from its neighbour (dy, dx) away and that turned thrice.
    const auto fill = [&](int top, int left, int dy, int dx) {
      for_each_row({side / (2 * half), side / (2 * half)}, [&](int row) {
        const int y = top + 2 * half * row;
        Random stream = random.fork(y).fork(left).fork(half);
        for (int x = left; x < side; x += 2 * half) {
          const float sum = at(y + dy, x + dx) + at(y - dx, x + dy) + at(y - dy, x - dx) + at(y + dx, x - dy);
          at(y, x) = sum / 4 + static_cast<float>(stream.uniform(-amplitude, amplitude));
        }
      });
    };
    fill(half, half, half, half);
    fill(0, half, 0, half);
    fill(half, 0, 0, half);
  }
  float low = 0, high = 0;
  for (const float value : map.values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  for (float& value : map.values) value = (value - low) / (high - low);
  return map;
}

}  // namespace pomona::corruptions
