// Anchors, and boxes coded as offsets from them, as in mmdetection.
#pragma once

#include "pomona/core/box.hpp"
#include "pomona/core/shape.hpp"
#include "pomona/math/scalar.hpp"

namespace pomona::math {

/// One square anchor on each cell of a pyramid. Its centre is the cell's top-left corner, not its middle.
struct AnchorGrid {
  Shape cells;
  int finest_stride;
  int side_in_strides;

  POMONA_HD int stride(int level) const { return finest_stride << level; }

  template <class Real>
  POMONA_HD BasicBox<Real> anchor(Position cell) const {
    const auto step = static_cast<Real>(stride(cell.level));
    const Real half = step * static_cast<Real>(side_in_strides) / 2;
    const Real x = static_cast<Real>(cell.x) * step;
    const Real y = static_cast<Real>(cell.y) * step;
    return {x - half, y - half, x + half, y + half};
  }

  /// The cells that a photo would have if it were alone in its batch. The others are padding, and take no part.
  POMONA_HD Extent valid_cells(int level, Extent photo) const {
    const Extent padded = photo.padded();
    return {at_most(divide_up(padded.height, stride(level)), cells.extents[level].height),
            at_most(divide_up(padded.width, stride(level)), cells.extents[level].width)};
  }
};

/// Deltas are (x shift, y shift, log width ratio, log height ratio), divided by these deviations.
struct DeltaCoder {
  double shift_deviation;
  double size_deviation;

  template <class Real>
  POMONA_HD BasicBox<Real> decode(const BasicBox<Real>& anchor, const Real* deltas) const {
    const Real most_growth(4.135166556742356);  // ln(1000 / 16)
    const Real x = anchor.centre_x() + anchor.width() * deltas[0] * Real(shift_deviation);
    const Real y = anchor.centre_y() + anchor.height() * deltas[1] * Real(shift_deviation);
    const Real width = anchor.width() * exp(clamp(deltas[2] * Real(size_deviation), -most_growth, most_growth));
    const Real height = anchor.height() * exp(clamp(deltas[3] * Real(size_deviation), -most_growth, most_growth));
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }
};

/// What assignment tells one anchor to predict.
template <class Real>
struct AnchorTarget {
  static constexpr int background = -1;
  static constexpr int ignored = -2;

  int label = background;
  int object = -1;  ///< For a positive, its index among the photo's objects.
  Box box;
  Real centerness = 0;

  POMONA_HD bool positive() const { return label >= 0; }
};

}  // namespace pomona::math
