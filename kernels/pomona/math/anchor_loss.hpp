// loss = weight * (the sum of a Formula over all items) / normaliser, and its gradient.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/math/dual.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class Real, class Formula>
struct LossTerms {
  Index count;
  Formula formula;
  const Real* predictions;
  const AnchorTarget* targets;
  const std::uint8_t* excused;  ///< Non-zero for items with no loss. May be null.

  POMONA_HD const AnchorTarget& target(Index item) const { return targets[formula.anchor_of(item)]; }
  POMONA_HD bool counts(Index item) const { return formula.applies(item, target(item)) && !(excused && excused[item]); }
};

template <class Real>
struct LossScale {
  Real weight;
  const Real* normalizer;

  /// mmdetection adds float's epsilon to the normaliser.
  POMONA_HD Real operator()() const { return weight / (*normalizer + Real(0x1p-23)); }
};

template <class Real, class Formula>
struct SumLossTerms {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  static constexpr Index group_length = 1024;
  int groups;
  LossTerms<Real, Formula> loss;
  Real* partials;

  POMONA_HD int length(int group) const {
    return static_cast<int>(at_most(loss.count - group * group_length, Index{group_length}));
  }

  POMONA_HD void operator()(int group, int i, Real* sums) const {
    const Index item = group * group_length + i;
    if (loss.counts(item)) sums[0] += loss.formula(item, loss.target(item), loss.predictions + item * Formula::width);
  }

  POMONA_HD void finish(int group, const Real* totals) const { partials[group] = totals[0]; }
};

template <class Real>
struct TotalLoss {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  int groups;
  int partial_count;
  const Real* partials;
  LossScale<Real> scale;
  Real* loss;

  POMONA_HD int length(int /*group*/) const { return partial_count; }
  POMONA_HD void operator()(int /*group*/, int i, Real* sums) const { sums[0] += partials[i]; }
  POMONA_HD void finish(int /*group*/, const Real* totals) const { *loss = totals[0] * scale(); }
};

template <class Real, class Formula>
struct LossGradient {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  LossTerms<Real, Formula> loss;
  LossScale<Real> scale;
  const Real* d_loss;
  Sink<Real> d_predictions;

  POMONA_HD void operator()(Index item) const {
    using Number = Dual<Real, Formula::width>;
    const Index first = item * Formula::width;
    Number term;
    if (loss.counts(item)) {
      Number predictions[Formula::width];
      POMONA_UNROLL
      for (int i = 0; i < Formula::width; ++i) predictions[i] = Number::variable(loss.predictions[first + i], i);
      term = loss.formula(item, loss.target(item), predictions);
    }
    POMONA_UNROLL
    for (int i = 0; i < Formula::width; ++i) d_predictions.add(first + i, term.slopes[i] * scale() * *d_loss);
  }
};

}  // namespace pomona::math
