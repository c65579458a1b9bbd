// Weight updates, as PyTorch defines them, over the flat buffer of all parameters that learn.
#pragma once

#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// What changes from step to step. It lives in device memory, so that one captured graph serves every step.
template <class Real>
struct StepSettings {
  Real learning_rate;
  Real mean_correction;    ///< 1 / (1 - beta1^step)
  Real square_correction;  ///< 1 / (1 - beta2^step)
  Real average_share;      ///< How far the averages move towards the weights.
};

/// Sums the squares of `rows` rows. `shape` may have fewer, which leaves fewer partial sums.
template <class Real>
struct SumSquares {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 1;
  Shape shape;
  Index rows;
  const Real* values;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    for (Index row = at.pixel; row < rows; row += shape.extents[0].width) {
      const auto value = at.read(values, row);
      sums[0] += value * value;
    }
  }
};

template <class Real>
struct Verdict {
  /// Keeps the gradient's length within its limit.
  Real clip_factor;
  /// Whether the losses and that length are. If not, the step changes no weight.
  bool finite;
};

/// Reaches a Verdict, from the partial sums of the squared gradients.
template <class Real>
struct JudgeStep {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  static constexpr int most_losses = 32;
  int groups;
  int partial_count;
  const Real* partials;
  Real limit;  ///< 0 for none.
  Verdict<Real>* verdict;
  int loss_count = 0;
  const Real* losses[most_losses] = {};

  POMONA_HD int length(int /*group*/) const { return partial_count; }
  POMONA_HD void operator()(int /*group*/, int i, Real* sums) const { sums[0] += partials[i]; }
  POMONA_HD void finish(int /*group*/, const Real* totals) const {
    verdict->clip_factor = limit > 0 ? at_most(limit / (sqrt(totals[0]) + Real(1e-6)), Real(1)) : Real(1);
    Real everything = totals[0];
    for (int i = 0; i < loss_count; ++i) everything += *losses[i];
    verdict->finite = std::isfinite(everything);
  }
};

/// Weight decay for the first `rows` of the buffer.
template <class Real>
struct Decay {
  Real strength = 0;
  Index rows = 0;

  template <class At>
  POMONA_HD auto operator()(At at, typename At::Value weight) const {
    return weight * typename At::Value(at.pixel < rows ? strength : Real(0));
  }
};

/// The share of the learning rate that a row gets. Pretrained weights lie outside the fresh rows.
template <class Real>
struct RateShares {
  Real pretrained = 1;
  Index fresh_begin = 0, fresh_end = 0;

  POMONA_HD Real operator()(Index row) const { return row >= fresh_begin && row < fresh_end ? 1 : pretrained; }
};

inline constexpr double sgd_momentum = 0.9;
inline constexpr double adam_beta1 = 0.9;
inline constexpr double adam_beta2 = 0.999;
inline constexpr double adam_epsilon = 1e-8;

// A rule gives the direction that a weight moves against, and keeps its own state.

template <class Real>
struct Sgd {
  Decay<Real> decay;
  Real* velocities;

  template <class At, class Value>
  POMONA_HD Value operator()(At at, const StepSettings<Real>& /*step*/, Value weight, Value gradient) const {
    const Value velocity = Value(sgd_momentum) * at.read(velocities) + gradient + decay(at, weight);
    at.write(velocities, velocity);
    return velocity;
  }
};

template <class Real>
struct Adam {
  Decay<Real> decay_in_gradient;  ///< Adam's: an L2 penalty.
  Decay<Real> decay_apart;        ///< AdamW's.
  Real* means;
  Real* squares;

  template <class At, class Value>
  POMONA_HD Value operator()(At at, const StepSettings<Real>& step, Value weight, Value gradient) const {
    gradient += decay_in_gradient(at, weight);
    const Value mean = Value(adam_beta1) * at.read(means) + Value(1 - adam_beta1) * gradient;
    const Value square = Value(adam_beta2) * at.read(squares) + Value(1 - adam_beta2) * gradient * gradient;
    at.write(means, mean);
    at.write(squares, square);
    return mean * Value(step.mean_correction) / (sqrt(square * Value(step.square_correction)) + Value(adam_epsilon)) +
           decay_apart(at, weight);
  }
};

/// Rows past `learning_rows` are batch-norm statistics, which are only averaged.
template <class Real, class Rule>
struct Update {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Index learning_rows;
  const StepSettings<Real>* step;
  Rule rule;
  const Verdict<Real>* verdict;
  const Real* gradients;
  Real* weights;
  Real* averages;  ///< May be null.
  RateShares<Real> rate_share;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    if (!verdict->finite) return;
    Value weight = at.read(weights);
    if (at.pixel < learning_rows) {
      const Value rate(step->learning_rate * rate_share(at.pixel));
      weight -= rate * rule(at, *step, weight, at.read(gradients) * Value(verdict->clip_factor));
      at.write(weights, weight);
    }
    if (!averages) return;
    const Value average = at.read(averages);
    at.write(averages, average + Value(step->average_share) * (weight - average));
  }
};

}  // namespace pomona::math
