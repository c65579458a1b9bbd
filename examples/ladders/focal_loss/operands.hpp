// The job: the focal loss of a batch. There is a term for each anchor and class, and math::FocalLoss is its formula.
// The ladder is about adding up millions of them. An atomic add would be the shortest way, but its order, and so its
// rounding, changes from run to run. Every rung here gives the same bits each time.
#pragma once

#include "ladders/ladder.hpp"
#include "pomona/math/anchor_loss.hpp"
#include "pomona/math/detection_losses.hpp"

namespace ladders {

struct FocalLoss {
  math::LossTerms<float, math::FocalLoss> terms;
  math::LossScale<float> scale;
  float* loss;

  /// Zero for an ignored anchor, and past the end.
  POMONA_HD float term(Index i) const {
    return i < terms.count && terms.counts(i) ? terms.formula(i, terms.target(i), terms.predictions + i) : 0;
  }

  /// Every rung ends with this kernel, in which one block adds up what is left, and divides by the positives.
  math::TotalLoss<float> total(const float* partials, int count) const { return {1, count, partials, scale, loss}; }

  static Ladder<FocalLoss> ladder();
};

}  // namespace ladders
