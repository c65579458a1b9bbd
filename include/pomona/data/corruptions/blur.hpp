// Defocus, frosted-glass and motion blur.
#pragma once

#include <cmath>
#include <numbers>

#include "pomona/data/corruptions/filter.hpp"

namespace pomona::corruptions {

/// A disc with a soft rim. The widest two touch their grid's edge, whose mirror image makes them sum to over 1.
inline Filter disc(int radius, double softness) {
  const int reach = std::max(radius, 8);
  Plane grid = Plane::black({2 * reach + 1, 2 * reach + 1});
  const auto for_each_offset = [&](const auto& visit) {
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x) visit(y, x, *grid.pixel(reach + y, reach + x));
    }
  };
  for_each_offset([&](int y, int x, float& cover) { cover = y * y + x * x <= radius * radius ? 1 : 0; });
  const auto area = static_cast<float>(std::ranges::count(grid.values, 1.0F));
  const int rim = radius > 8 ? 2 : 1;
  grid = filtered(grid, gaussian(softness, rim, rim), Edge::mirror_about_last);

  Filter filter;
  for_each_offset([&](int y, int x, float cover) {
    if (cover > 1e-6F) filter.push_back({y, x, cover / area});
  });
  return filter;
}

inline Image defocus_blur(const Image& photo, int severity, Random /*random*/) {
  const int radius = BySeverity<int>{3, 4, 6, 8, 10}[severity];
  return filtered(photo, disc(radius, severity == 1 ? 0.1 : 0.5), Edge::mirror_about_last);
}

/// Each pixel takes a neighbour's colour, in place and from the bottom right, so colours can travel far. That order
/// leaves nothing for a second thread.
inline void scatter(Image& image, int reach, Random random) {
  const auto offset = [=](std::uint64_t bits) {
    return static_cast<int>((bits & 0xffffffff) * 2 * reach >> 32) - reach;
  };
  const Index width = image.width;
  for (int y = image.height - reach; y > reach; --y) {
    for (std::uint8_t *pixel = image.pixel(y, image.width - reach), *end = image.pixel(y, reach); pixel != end;
         pixel -= 3) {
      const std::uint64_t bits = random.bits();
      const std::uint8_t* other = pixel + 3 * (offset(bits) * width + offset(bits >> 32));
      POMONA_UNROLL
      for (int c = 0; c < 3; ++c) pixel[c] = other[c];
    }
  }
}

inline Image glass_blur(const Image& photo, int severity, Random random) {
  struct Glass {
    double deviation;
    int reach, passes;
  };
  const Glass glass = BySeverity<Glass>{{{0.7, 1, 2}, {0.9, 2, 1}, {1, 2, 3}, {1.1, 3, 2}, {1.5, 4, 2}}}[severity];
  const auto radius = static_cast<int>(std::lround(4 * glass.deviation));
  Filter blur = gaussian(glass.deviation, radius, radius);
  // The corners, beyond four deviations, weigh next to nothing.
  std::erase_if(blur, [&](const Tap& tap) { return std::hypot(tap.down, tap.right) > radius; });
  blur = normalized(blur);
  Image image = filtered(photo, blur, Edge::repeat);
  for (int pass = 0; pass < glass.passes; ++pass) scatter(image, glass.reach, random.fork(pass));
  return filtered(image, blur, Edge::repeat);
}

/// A trail of 2 * radius pixels that fades like half a Gaussian.
struct Trail {
  int radius;
  double deviation;

  template <class Picture>
  Picture behind(const Picture& picture, double degrees) const {
    const double angle = degrees * std::numbers::pi / 180;
    const auto nearest = [](double offset) { return static_cast<int>(std::ceil(offset - 0.5)); };
    Filter filter;
    for (int i = 0; i <= 2 * radius; ++i) {
      filter.push_back({nearest(i * std::sin(angle)), nearest(i * std::cos(angle)), bell(i, deviation)});
    }
    filter = normalized(filter);
    std::erase_if(filter,
                  [&](const Tap& tap) { return !picture.size().contains(std::abs(tap.down), std::abs(tap.right)); });
    return filtered(picture, filter, Edge::repeat);
  }
};

inline Image motion_blur(const Image& photo, int severity, Random random) {
  const Trail trail = BySeverity<Trail>{{{10, 3}, {15, 5}, {15, 8}, {15, 12}, {20, 15}}}[severity];
  return trail.behind(photo, random.uniform(-45, 45));
}

}  // namespace pomona::corruptions
