// The losses of a dense head, each as a formula of one item's `width` predictions. anchor_loss.hpp sums and
// differentiates them.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/math/box_overlap.hpp"

namespace pomona::math {

/// ln(1 + e^z), which never overflows.
template <class Number>
POMONA_HD Number softplus(Number z) {
  return z > Number(0) ? z + log1p(exp(-z)) : log1p(exp(z));
}

/// Focal loss (Lin et al., 2017) with gamma 2, for one class of one anchor: -alpha * (1 - p)^2 * ln p, where p is the
/// probability given to the right answer.
template <class Real>
struct FocalLoss {
  static constexpr int width = 1;
  static constexpr double positive_alpha = 0.25;
  int classes;

  POMONA_HD Index anchor_of(Index item) const { return item / classes; }
  POMONA_HD static bool applies(const AnchorTarget<Real>& target) { return target.label != target.ignored; }

  template <class Number>
  POMONA_HD Number operator()(Index item, const AnchorTarget<Real>& target, const Number* logit) const {
    const bool is_this_class = target.label == item % classes;
    const Number toward_wrong = is_this_class ? -*logit : *logit;
    const Number surprise = softplus(toward_wrong);
    const Number miss = exp(toward_wrong - surprise);
    return Number(is_this_class ? positive_alpha : 1 - positive_alpha) * miss * miss * surprise;
  }
};

/// Generalised IoU loss (Rezatofighi et al., 2019) of a positive's decoded box, weighted by its centerness.
template <class Real>
struct GiouLoss {
  static constexpr int width = 4;
  AnchorGrid grid;
  DeltaCoder coder;

  POMONA_HD static Index anchor_of(Index item) { return item; }
  POMONA_HD static bool applies(const AnchorTarget<Real>& target) { return target.positive(); }

  template <class Number>
  POMONA_HD Number operator()(Index anchor, const AnchorTarget<Real>& target, const Number* deltas) const {
    const auto box = coder.decode(grid.anchor<Number>(grid.cells.position(anchor)), deltas);
    const auto truth = target.box.template as<Number>();
    const BasicBox<Number> hull{at_most(box.x1, truth.x1), at_most(box.y1, truth.y1), at_least(box.x2, truth.x2),
                                at_least(box.y2, truth.y2)};
    const Number shared = intersection_area(box, truth);
    const Number covered = at_least(box.area() + truth.area() - shared, Number(least_area));
    const Number enclosed = at_least(hull.area(), Number(least_area));
    return Number(target.centerness) * (Number(1) - shared / covered + (enclosed - covered) / enclosed);
  }
};

/// Binary cross-entropy of a positive's centerness logit.
template <class Real>
struct CenternessLoss {
  static constexpr int width = 1;

  POMONA_HD static Index anchor_of(Index item) { return item; }
  POMONA_HD static bool applies(const AnchorTarget<Real>& target) { return target.positive(); }

  template <class Number>
  POMONA_HD Number operator()(Index /*anchor*/, const AnchorTarget<Real>& target, const Number* logit) const {
    return softplus(*logit) - Number(target.centerness) * *logit;
  }
};

}  // namespace pomona::math
