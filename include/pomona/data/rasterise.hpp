// Paints shapes onto a mask. A pixel belongs to a shape when its centre does, with left and top edges inside, so a
// shape covers as many pixels as its area and two that share an edge neither overlap nor leave a gap.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "pomona/data/mask.hpp"
#include "pomona/data/point.hpp"

namespace pomona {

class MaskPen {
 public:
  MaskPen(Mask& mask, std::uint8_t label) : mask_(mask), label_(label) {}

  bool has_painted() const { return has_painted_; }

  /// By the even-odd rule.
  void polygon(std::span<const Point> corners) {
    std::vector<std::pair<int, double>> crossings;
    for (std::size_t i = 0; i < corners.size(); ++i) {
      const auto [top, bottom] = std::ranges::minmax(corners[i], corners[(i + 1) % corners.size()], {}, &Point::y);
      for (int y = first_row(top.y); y < first_row(bottom.y); ++y) {
        crossings.emplace_back(y, top.x + (y + 0.5 - top.y) * (bottom.x - top.x) / (bottom.y - top.y));
      }
    }
    std::ranges::sort(crossings);
    for (std::size_t i = 0; i < crossings.size(); i += 2) {
      run(crossings[i].first, crossings[i].second, crossings[i + 1].second);
    }
  }

  void disc(Point centre, double radius) {
    for (int y = first_row(centre.y - radius); y < first_row(centre.y + radius); ++y) {
      const double rise = y + 0.5 - centre.y;
      const double reach = std::sqrt(std::max(0.0, radius * radius - rise * rise));
      run(y, centre.x - reach, centre.x + reach);
    }
  }

  /// With round joints and ends.
  void line(std::span<const Point> points, double width) {
    for (const Point joint : points) disc(joint, width / 2);
    for (std::size_t i = 1; i < points.size(); ++i) {
      const Point from = points[i - 1], to = points[i];
      const double length = from.distance_to(to);
      if (length == 0) continue;
      const double dx = (from.y - to.y) / length * width / 2, dy = (to.x - from.x) / length * width / 2;
      const Point corners[] = {
          {from.x + dx, from.y + dy}, {to.x + dx, to.y + dy}, {to.x - dx, to.y - dy}, {from.x - dx, from.y - dy}};
      polygon(corners);
    }
  }

  /// The non-zero pixels of `stencil`, whose first lies on the pixel that holds `corner`.
  void patch(const Mask& stencil, Point corner) {
    const double left = std::floor(corner.x), top = std::floor(corner.y);
    for (int y = first_row(top); y < first_row(top + stencil.height); ++y) {
      for (int x = 0; x < stencil.width; ++x) {
        if (*stencil.pixel(static_cast<int>(y - top), x) != 0) run(y, left + x, left + x + 1);
      }
    }
  }

 private:
  /// The first pixel whose centre is at or past `edge`.
  static int first_pixel(double edge, int side) {
    return static_cast<int>(std::clamp<double>(std::ceil(edge - 0.5), 0, side));
  }
  int first_row(double edge) const { return first_pixel(edge, mask_.height); }

  void run(int y, double left, double right) {
    const int begin = first_pixel(left, mask_.width), end = first_pixel(right, mask_.width);
    std::fill(mask_.pixel(y, begin), mask_.pixel(y, end), label_);
    has_painted_ = has_painted_ || begin < end;
  }

  Mask& mask_;
  std::uint8_t label_;
  bool has_painted_ = false;
};

}  // namespace pomona
