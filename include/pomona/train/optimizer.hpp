// The last step of a training graph: one launch that updates every parameter.
#pragma once

#include <cmath>

#include "pomona/graph/graph.hpp"
#include "pomona/math/channel_gate.hpp"
#include "pomona/math/optimizers.hpp"

namespace pomona {

struct Optimizer {
  enum class Rule { sgd, adam, adamw };
  Rule rule = Rule::adamw;
  /// It reaches biases and norms too, unless the model exempts them. AdamW keeps it apart from the gradient.
  double weight_decay = 0.05;
  /// A longer gradient, of all parameters together, is scaled down to this. 0 for no limit.
  double gradient_limit = 0;
};

/// Steps count from 0.
template <class Real>
math::StepSettings<Real> step_settings(Index step, double learning_rate) {
  const auto correction = [&](double beta) { return static_cast<Real>(1 / (1 - std::pow(beta, step + 1))); };
  return {static_cast<Real>(learning_rate), correction(math::adam_beta1), correction(math::adam_beta2)};
}

template <class Backend, class Real = typename Backend::Real>
math::Gradients<Real> clipped_gradients(Schedule<Backend>& s, const Shape& rows, double limit) {
  const Real* gradients = s.all_parameter_gradients();
  if (limit == 0) return {gradients};
  const Index count = math::partial_sum_count(rows, 1);
  Real* partials = s.template scratch<Real>(count);
  Real* factor = s.template scratch<Real>(1);
  s.launch(math::SumProducts<Real, Real>{rows, gradients, gradients, partials});
  s.launch(math::ClipFactor<Real>{1, static_cast<int>(count), partials, static_cast<Real>(limit), factor});
  return {gradients, factor};
}

/// Returns the input that takes each step's settings.
template <class G>
auto optimize(G& graph, const Optimizer& optimizer) {
  using Real = typename G::Real;
  const Value<math::StepSettings<Real>> step = graph.template input<math::StepSettings<Real>>("step", Shape{});
  const ParameterLayout layout(graph.parameters(), Mode::training);
  const Index count = layout.learning;
  require(count > 0, "nothing to train: every parameter is frozen");
  const Shape rows = Shape::matrix(static_cast<int>(count / ParameterLayout::row_length), ParameterLayout::row_length);
  const math::Decay<Real> decay{static_cast<Real>(optimizer.weight_decay), layout.decaying / rows.channels};
  graph.update_with([=](Schedule<typename G::Backend>& s) {
    const math::Gradients<Real> gradients = clipped_gradients(s, rows, optimizer.gradient_limit);
    const auto state = [&](const char* name) { return s.data(s.template state<Real>(name, count)); };
    if (optimizer.rule == Optimizer::Rule::sgd) {
      s.launch(math::SgdUpdate<Real>{rows, s.read(step), decay, gradients, state("velocities"), s.all_parameters()});
    } else {
      math::AdamUpdate<Real> update{
          rows, s.read(step), {}, {}, gradients, state("means"), state("squares"), s.all_parameters()};
      (optimizer.rule == Optimizer::Rule::adamw ? update.decay_apart : update.decay_in_gradient) = decay;
      s.launch(update);
    }
  });
  return step;
}

}  // namespace pomona
