// Intersection over union.
#pragma once

#include "pomona/core/box.hpp"
#include "pomona/math/scalar.hpp"

namespace pomona::math {

/// mmdetection's floor under unions and hulls.
inline constexpr double least_area = 1e-6;

template <class Real>
POMONA_HD Real intersection_area(const BasicBox<Real>& a, const BasicBox<Real>& b) {
  const Real width = at_most(a.x2, b.x2) - at_least(a.x1, b.x1);
  const Real height = at_most(a.y2, b.y2) - at_least(a.y1, b.y1);
  return at_least(width, Real(0)) * at_least(height, Real(0));
}

template <class Real>
POMONA_HD Real iou(const BasicBox<Real>& a, const BasicBox<Real>& b) {
  const Real shared = intersection_area(a, b);
  return shared / at_least(a.area() + b.area() - shared, Real(least_area));
}

POMONA_HD bool touch(const Box& a, const Box& b) { return a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2; }

/// IoU for callers that compare it for equality. Each product is rounded on its own, which an explicit fma ensures,
/// so it has the same bits in every kernel, on every back end and in mmdetection.
POMONA_HD float exact_iou(const Box& a, const Box& b) {
  const auto area = [](const Box& box) {
    return std::fma(at_least(box.width(), 0.0F), at_least(box.height(), 0.0F), 0.0F);
  };
  const float shared = area({at_least(a.x1, b.x1), at_least(a.y1, b.y1), at_most(a.x2, b.x2), at_most(a.y2, b.y2)});
  return shared / at_least(area(a) + area(b) - shared, static_cast<float>(least_area));
}

template <class Real>
POMONA_HD BasicBox<Real> clip(const BasicBox<Real>& box, Real width, Real height) {
  const Real zero = 0;
  return {clamp(box.x1, zero, width), clamp(box.y1, zero, height), clamp(box.x2, zero, width),
          clamp(box.y2, zero, height)};
}

}  // namespace pomona::math
