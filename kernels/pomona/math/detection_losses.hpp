// Detection losses, each as a formula of one item's `width` predictions. anchor_loss.hpp sums and differentiates them.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/math/box_coders.hpp"
#include "pomona/math/box_overlap.hpp"

namespace pomona::math {

/// ln(1 + e^z), which never overflows.
template <class Number>
POMONA_HD Number softplus(Number z) {
  return z > Number(0) ? z + log1p(exp(-z)) : log1p(exp(z));
}

/// A loss with one item for each positive.
struct OnPositives {
  POMONA_HD static Index anchor_of(Index item) { return item; }
  POMONA_HD static bool applies(Index /*item*/, const AnchorTarget& target) { return target.positive(); }
};

/// Focal loss (Lin et al., 2017) with gamma 2, for one class of one anchor: -alpha * (1 - p)^2 * ln p, where p is the
/// probability given to the right answer.
struct FocalLoss {
  static constexpr int width = 1;
  static constexpr double positive_alpha = 0.25;
  int classes;

  POMONA_HD Index anchor_of(Index item) const { return item / classes; }
  POMONA_HD static bool applies(Index /*item*/, const AnchorTarget& target) {
    return target.label != AnchorTarget::ignored;
  }

  template <class Number>
  POMONA_HD Number operator()(Index item, const AnchorTarget& target, const Number* logit) const {
    const bool is_this_class = target.label == item % classes;
    const Number toward_wrong = is_this_class ? -*logit : *logit;
    const Number surprise = softplus(toward_wrong);
    const Number miss = exp(toward_wrong - surprise);
    return Number(is_this_class ? positive_alpha : 1 - positive_alpha) * miss * miss * surprise;
  }
};

/// Binary cross-entropy of "this anchor is an object", whatever its class.
struct ObjectnessLoss {
  static constexpr int width = 1;

  POMONA_HD static Index anchor_of(Index item) { return item; }
  POMONA_HD static bool applies(Index /*item*/, const AnchorTarget& target) {
    return target.label != AnchorTarget::ignored;
  }

  template <class Number>
  POMONA_HD Number operator()(Index /*anchor*/, const AnchorTarget& target, const Number* logit) const {
    return softplus(target.positive() ? -*logit : *logit);
  }
};

/// -ln p of the right class, given ln p of each class and then of the background.
struct ClassLoss {
  static constexpr int width = 1;
  int classes;

  POMONA_HD Index anchor_of(Index item) const { return item / (classes + 1); }
  POMONA_HD bool applies(Index item, const AnchorTarget& target) const {
    return item % (classes + 1) == (target.label == AnchorTarget::background ? classes : target.label);
  }

  template <class Number>
  POMONA_HD Number operator()(Index /*item*/, const AnchorTarget& /*target*/, const Number* log_probability) const {
    return -*log_probability;
  }
};

/// Binary cross-entropy of a positive's centerness logit.
struct CenternessLoss : OnPositives {
  static constexpr int width = 1;

  template <class Number>
  POMONA_HD Number operator()(Index /*anchor*/, const AnchorTarget& target, const Number* logit) const {
    return softplus(*logit) - Number(target.centerness) * *logit;
  }
};

/// Generalised IoU loss (Rezatofighi et al., 2019) of a positive's decoded box, weighted by its centerness.
struct GiouLoss : OnPositives {
  static constexpr int width = 4;
  DeltaCoder coder;

  template <class Number>
  POMONA_HD Number operator()(Index /*anchor*/, const AnchorTarget& target, const Number* deltas) const {
    const auto box = coder.decode(target.prior.as<Number>(), deltas);
    const auto truth = target.box.as<Number>();
    const BasicBox<Number> hull{at_most(box.x1, truth.x1), at_most(box.y1, truth.y1), at_least(box.x2, truth.x2),
                                at_least(box.y2, truth.y2)};
    const Number shared = intersection_area(box, truth);
    const Number covered = at_least(box.area() + truth.area() - shared, Number(least_area));
    const Number enclosed = at_least(hull.area(), Number(least_area));
    return Number(target.centerness) * (Number(1) - shared / covered + (enclosed - covered) / enclosed);
  }
};

/// FSAF's: -ln IoU of a positive's decoded box.
struct IouLoss : OnPositives {
  static constexpr int width = 4;

  template <class Number>
  POMONA_HD Number operator()(Index /*anchor*/, const AnchorTarget& target, const Number* distances) const {
    // From the cell's centre, where a box a thousandth of a pixel wide keeps its digits.
    const auto centred = [&](const Box& box) {
      const Number x(target.prior.centre_x());
      const Number y(target.prior.centre_y());
      return BasicBox<Number>{Number(box.x1) - x, Number(box.y1) - y, Number(box.x2) - x, Number(box.y2) - y};
    };
    const auto box = EdgeCoder{1e-4}.decode(centred(target.prior), distances);
    return -log(at_least(iou(box, centred(target.box)), Number(1e-6)));
  }
};

/// A penalty on the error in each of a positive's deltas.
struct DeltaLoss {
  static constexpr int width = 4;
  DeltaCoder coder;
  /// Sets of deltas for each prior: one for each class, or one for all.
  int sets = 1;
  /// Smooth L1 is a parabola below this error. 0 is plain L1.
  double smooth_below = 0;
  /// Libra R-CNN's balanced L1 (Pang et al., 2019) instead.
  bool balanced = false;

  POMONA_HD Index anchor_of(Index item) const { return item / sets; }
  POMONA_HD bool applies(Index item, const AnchorTarget& target) const {
    return target.positive() && (sets == 1 || item % sets == target.label);
  }

  template <class Number>
  POMONA_HD Number operator()(Index /*item*/, const AnchorTarget& target, const Number* deltas) const {
    float wanted[width];
    coder.encode(target.prior, target.box, wanted);
    Number total(0);
    POMONA_UNROLL
    for (int i = 0; i < width; ++i) {
      const Number error = deltas[i] - Number(wanted[i]);
      total = total + penalty(error < Number(0) ? -error : error);
    }
    return total;
  }

  template <class Number>
  POMONA_HD Number penalty(Number d) const {
    if (!balanced) return d < Number(smooth_below) ? d * d * Number(0.5 / smooth_below) : d - Number(smooth_below / 2);
    constexpr double b = 19.085536923187668;  // e^3 - 1, which makes the two slopes meet at d = 1.
    if (d < Number(1)) return Number(0.5 / b) * (Number(b) * d + Number(1)) * log1p(Number(b) * d) - Number(0.5) * d;
    return Number(1.5) * d + Number(1.5 / b - 0.5);
  }
};

}  // namespace pomona::math
