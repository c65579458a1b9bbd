// ResNet's 3x3 max pool with stride 2 and padding 1. As in PyTorch, the first of equal values takes the gradient.
#pragma once

#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class T>
struct MaxPool {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Shape input;
  const T* x;
  T* y;
  T* winners;  ///< The tap, 0 to 8, that gave each maximum. Null when no gradient is wanted.

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    const Extent extent = input.extents[at.level];
    const Index centre = input.pixel(Position{at.level, at.image, 2 * at.y, 2 * at.x});
    Value best = at.read(x, centre);
    Value winner(4);
    // Backwards with >=, so that the first of equals wins.
    POMONA_UNROLL
    for (int tap = 8; tap >= 0; --tap) {
      const int down = tap / 3 - 1;
      const int across = tap % 3 - 1;
      if (!extent.contains(2 * at.y + down, 2 * at.x + across)) continue;
      const Value value = at.read(x, centre + Index{down} * extent.width + across);
      winner = select(value >= best, Value(tap), winner);
      best = select(value >= best, value, best);
    }
    at.write(y, best);
    if (winners) at.write(winners, winner);
  }
};

/// Each input pixel gathers from the up to four windows that cover it, so no two places write the same element.
template <class T>
struct MaxPoolGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Shape output;
  const T* winners;
  const T* dy;
  Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    Value total(0);
    for (int y = at.y / 2; y <= (at.y + 1) / 2; ++y) {
      for (int x = at.x / 2; x <= (at.x + 1) / 2; ++x) {
        if (!output.extents[at.level].contains(y, x)) continue;
        const Index window = output.pixel(Position{at.level, at.image, y, x});
        const int tap = (at.y - 2 * y + 1) * 3 + at.x - 2 * x + 1;
        total += select(at.read(winners, window) == Value(tap), at.read(dy, window), Value(0));
      }
    }
    at.add(dx, total);
  }
};

}  // namespace pomona::math
