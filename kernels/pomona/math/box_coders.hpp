// Boxes as four numbers relative to a prior, which is an anchor or a proposal.
#pragma once

#include "pomona/core/box.hpp"
#include "pomona/math/scalar.hpp"

namespace pomona::math {

/// (x shift, y shift, log width ratio, log height ratio), divided by these deviations.
struct DeltaCoder {
  double shift_deviation = 1;
  double size_deviation = 1;

  template <class Real>
  POMONA_HD void encode(const BasicBox<Real>& prior, const BasicBox<Real>& box, Real* deltas) const {
    deltas[0] = (box.centre_x() - prior.centre_x()) / prior.width() / Real(shift_deviation);
    deltas[1] = (box.centre_y() - prior.centre_y()) / prior.height() / Real(shift_deviation);
    deltas[2] = log(box.width() / prior.width()) / Real(size_deviation);
    deltas[3] = log(box.height() / prior.height()) / Real(size_deviation);
  }

  template <class Real>
  POMONA_HD BasicBox<Real> decode(const BasicBox<Real>& prior, const Real* deltas) const {
    const Real most_growth(4.135166556742356);  // ln(1000 / 16)
    const Real x = prior.centre_x() + prior.width() * deltas[0] * Real(shift_deviation);
    const Real y = prior.centre_y() + prior.height() * deltas[1] * Real(shift_deviation);
    const Real width = prior.width() * exp(clamp(deltas[2] * Real(size_deviation), -most_growth, most_growth));
    const Real height = prior.height() * exp(clamp(deltas[3] * Real(size_deviation), -most_growth, most_growth));
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }
};

/// FSAF's: the distances from the prior's centre to the top, bottom, left and right, in units of four of its sides.
struct EdgeCoder {
  double least_distance = 0;

  template <class Real>
  POMONA_HD BasicBox<Real> decode(const BasicBox<Real>& prior, const Real* distances) const {
    const auto pixels = [&](int edge, Real side) { return at_least(distances[edge], Real(least_distance)) * side * 4; };
    return {prior.centre_x() - pixels(2, prior.width()), prior.centre_y() - pixels(0, prior.height()),
            prior.centre_x() + pixels(3, prior.width()), prior.centre_y() + pixels(1, prior.height())};
  }
};

}  // namespace pomona::math
