// The second half of a sum that was split, such as the gradient of a parameter with one value a channel.
#pragma once

#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// Rows of partial sums, one for each chunk of pixels or each split. They lie `stride` apart.
template <class Real>
struct PartialRows {
  const Real* first;
  int rows;
  Index stride;

  POMONA_HD Real at(int row, Index column) const { return first[row * stride + column]; }
};

/// For many rows. With several `taps`, a row is [tap][channel] and the result is [channel][tap].
template <class Real>
struct TotalChannels {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  int groups;
  PartialRows<Real> partials;
  Sink<Real> result;
  int taps = 1;

  POMONA_HD int length(int /*column*/) const { return partials.rows; }
  POMONA_HD void operator()(int column, int row, Real* sums) const { sums[0] += partials.at(row, column); }
  POMONA_HD void finish(int column, const Real* totals) const {
    const int channels = groups / taps;
    result.add(column % channels * taps + column / channels, totals[0]);
  }
};

/// For a few long rows.
template <class Real>
struct TotalSplits {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  PartialRows<Real> partials;
  Sink<Real> result;

  POMONA_HD void operator()(Index column) const {
    Real total = 0;
    for (int row = 0; row < partials.rows; ++row) total += partials.at(row, column);
    result.add(column, total);
  }
};

}  // namespace pomona::math
