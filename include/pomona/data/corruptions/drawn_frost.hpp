// A drawn stand-in for photographs of a frosted window: feathers of ice on a mottled blue pane.
#pragma once

#include "pomona/data/brush.hpp"
#include "pomona/data/corruptions/clouds.hpp"

namespace pomona::corruptions {

inline void draw_ice_feather(Image& pane, Random random) {
  const brush::Colour ice = brush::Colour{206, 218, 228} * random.uniform(0.75, 1.1);
  const auto needle = [&](Point root, double angle, double length) {
    brush::paint(pane, {root.moved(angle, length / 2), angle, length / 2, 0.6}, brush::pointed,
                 [&](double /*along*/, double /*across*/) { return ice; });
  };
  const Point root{random.uniform(0, pane.width), random.uniform(0, pane.height)};
  const double angle = random.uniform(0, 2 * brush::half_turn);
  const double length = random.uniform(15, 70);
  needle(root, angle, length);
  for (int along = 2; along < length; along += 3 + random.below(3)) {
    // Ice branches at 60 degrees.
    for (const double side : {-1, 1}) {
      needle(root.moved(angle, along), angle + side * brush::half_turn / 3,
             (length - along) * random.uniform(0.1, 0.35));
    }
  }
}

/// Its colour and contrast are near the average of the benchmark's five photographs.
inline Image draw_frost() {
  constexpr int side = 512, feathers = 500;
  const Random random(0);
  const Plane mottle = clouds(side, 1.3, random.fork("pane"));
  Image pane = Image::black({side, side});
  for_each_row(pane.size(), [&](int y) {
    for (int x = 0; x < side; ++x) {
      brush::paint_pixel(pane, y, x, brush::mix({52, 78, 92}, {212, 236, 248}, *mottle.pixel(y, x)));
    }
  });
  for (int feather = 0; feather < feathers; ++feather) draw_ice_feather(pane, random.fork(feather));
  return pane;
}

}  // namespace pomona::corruptions
