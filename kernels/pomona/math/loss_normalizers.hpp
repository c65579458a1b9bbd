// What detection losses are divided by, each as mmdetection counts it.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class Real>
struct Normalizers {
  Real positives;   ///< An image with none counts as one.
  Real centerness;  ///< At least one.
  Real sampled;     ///< Positives and negatives, each at least one an image.
  Real regions;     ///< Positives and negatives.
  Real positives_else_negatives;

  /// From the five sums of TotalNormalizers.
  POMONA_HD static Normalizers of(const Real* totals) {
    return {.positives = totals[3],
            .centerness = at_least(totals[2], Real(1)),
            .sampled = totals[3] + totals[4],
            .regions = at_least(totals[0] + totals[1], Real(1)),
            .positives_else_negatives = totals[0] > 0 ? totals[0] : at_least(totals[1], Real(1))};
  }
};

template <class Real>
struct CountTargets {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 3;
  int groups;
  Shape shape;
  const AnchorTarget* targets;
  Real* per_plane;  ///< [plane][positives, negatives, centerness]

  POMONA_HD int length(int plane) const {
    return static_cast<int>(shape.extents[plane / shape.batch].area()) * shape.channels;
  }

  POMONA_HD void operator()(int plane, int i, Real* sums) const {
    const Index first = shape.pixel(Position{plane / shape.batch, plane % shape.batch}) * shape.channels;
    const AnchorTarget& target = targets[first + i];
    sums[0] += target.positive() ? 1 : 0;
    sums[1] += target.label == AnchorTarget::background ? 1 : 0;
    sums[2] += target.centerness;
  }

  POMONA_HD void finish(int plane, const Real* totals) const {
    for (Index term = 0; term < terms; ++term) per_plane[Index{plane} * terms + term] = totals[term];
  }
};

template <class Real>
struct TotalNormalizers {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 5;
  int groups;
  Shape shape;
  const Real* per_plane;
  Normalizers<Real>* normalizers;
  Real* own_totals = nullptr;  ///< For adding to those of other processes.

  POMONA_HD int length(int /*group*/) const { return shape.batch; }

  POMONA_HD void operator()(int /*group*/, int image, Real* sums) const {
    Real in_image[3] = {};
    for (Index plane = image; plane < shape.planes(); plane += shape.batch) {
      for (int term = 0; term < 3; ++term) in_image[term] += per_plane[3 * plane + term];
    }
    for (int term = 0; term < 3; ++term) sums[term] += in_image[term];
    sums[3] += at_least(in_image[0], Real(1));
    sums[4] += at_least(in_image[1], Real(1));
  }

  POMONA_HD void finish(int /*group*/, const Real* totals) const {
    *normalizers = Normalizers<Real>::of(totals);
    for (int term = 0; own_totals && term < terms; ++term) own_totals[term] = totals[term];
  }
};

template <class Real>
struct NormalizersFromTotals {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  const Real* totals;
  Normalizers<Real>* normalizers;

  POMONA_HD void operator()(Index /*item*/) const { *normalizers = Normalizers<Real>::of(totals); }
};

/// Each group is a column of a matrix.
template <class Real>
struct TotalColumns {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  int groups;
  int rows;
  const Real* matrix;
  Real* column_totals;

  POMONA_HD int length(int /*column*/) const { return rows; }
  POMONA_HD void operator()(int column, Index row, Real* sums) const { sums[0] += matrix[row * groups + column]; }
  POMONA_HD void finish(int column, const Real* totals) const { column_totals[column] = totals[0]; }
};

}  // namespace pomona::math
