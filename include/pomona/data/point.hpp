// A place on a photo in continuous pixels: the top left pixel's centre is (0.5, 0.5).
#pragma once

#include <cmath>

namespace pomona {

struct Point {
  double x = 0;
  double y = 0;

  /// Angles are radians, clockwise from the right.
  Point moved(double angle, double length) const {
    return {x + length * std::cos(angle), y + length * std::sin(angle)};
  }

  double distance_to(Point other) const { return std::hypot(other.x - x, other.y - y); }
};

}  // namespace pomona
