// What a dense head's losses are divided by: the number of positives, and the sum of their centerness.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class Real>
struct CountPositives {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 2;
  int groups;
  Shape cells;
  const AnchorTarget<Real>* targets;
  Real* per_plane;  ///< [plane][term]

  POMONA_HD int length(int plane) const { return static_cast<int>(cells.extents[plane / cells.batch].area()); }

  POMONA_HD void operator()(int plane, int i, Real* sums) const {
    const AnchorTarget<Real>& target = targets[cells.pixel({plane / cells.batch, plane % cells.batch, 0, 0}) + i];
    sums[0] += target.positive() ? 1 : 0;
    sums[1] += target.centerness;
  }

  POMONA_HD void finish(int plane, const Real* totals) const {
    for (Index term = 0; term < terms; ++term) per_plane[Index{plane} * terms + term] = totals[term];
  }
};

/// As in mmdetection, an image with no positive counts as one, and the centerness total is at least one.
template <class Real>
struct TotalNormalizers {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 2;
  int groups;
  Shape cells;
  const Real* per_plane;
  Real* positives;
  Real* centerness;

  POMONA_HD int length(int /*group*/) const { return cells.batch; }

  POMONA_HD void operator()(int /*group*/, int image, Real* sums) const {
    Real in_image = 0;
    for (Index plane = image; plane < cells.planes(); plane += cells.batch) {
      in_image += per_plane[plane * terms];
      sums[1] += per_plane[plane * terms + 1];
    }
    sums[0] += at_least(in_image, Real(1));
  }

  POMONA_HD void finish(int /*group*/, const Real* totals) const {
    *positives = totals[0];
    *centerness = at_least(totals[1], Real(1));
  }
};

}  // namespace pomona::math
