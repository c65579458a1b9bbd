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

  void fields(auto&& visit) {
    visit("rule", rule);
    visit("weight_decay", weight_decay);
    visit("gradient_limit", gradient_limit);
  }
};

/// Steps count from 0.
template <class Real>
math::StepSettings<Real> step_settings(Index step, double learning_rate, double averaging = 0) {
  const auto correction = [&](double beta) { return static_cast<Real>(1 / (1 - std::pow(beta, step + 1))); };
  // TensorFlow's warm-up, a step late so that the first average is a plain copy.
  const double kept = std::min(averaging, static_cast<double>(step) / static_cast<double>(step + 9));
  return {static_cast<Real>(learning_rate), correction(math::adam_beta1), correction(math::adam_beta2),
          static_cast<Real>(1 - kept)};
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

/// The key of the Runtime's state that holds moving averages, laid out as the parameters are.
inline constexpr const char* averages_state = "averages";

/// Returns the input that takes each step's settings.
template <class G>
auto optimize(G& graph, const Optimizer& optimizer, bool averaged = false) {
  using Real = typename G::Real;
  const Value<math::StepSettings<Real>> step = graph.template input<math::StepSettings<Real>>("step", Shape{});
  const ParameterLayout layout(graph.parameters(), Mode::training);
  const Index count = layout.learning;
  require(count > 0, "nothing to train: every parameter is frozen");
  const Shape rows = ParameterLayout::as_rows(count);
  const Shape updated = ParameterLayout::as_rows(averaged ? layout.changing : count);
  const math::Decay<Real> decay{static_cast<Real>(optimizer.weight_decay), layout.decaying / rows.channels};
  graph.update_with([=](Schedule<typename G::Backend>& s) {
    const math::Gradients<Real> gradients = clipped_gradients(s, rows, optimizer.gradient_limit);
    const auto state = [&](const char* name) { return s.data(s.template state<Real>(name, count)); };
    Real* averages = averaged ? s.data(s.template state<Real>(averages_state, updated.elements())) : nullptr;
    const auto update = [&]<class Rule>(const Rule& rule) {
      s.launch(math::Update<Real, Rule>{updated, rows.pixels(), s.read(step), rule, gradients, s.all_parameters(),
                                        averages});
    };
    if (optimizer.rule == Optimizer::Rule::sgd) return update(math::Sgd<Real>{decay, state("velocities")});
    math::Adam<Real> adam{.means = state("means"), .squares = state("squares")};
    (optimizer.rule == Optimizer::Rule::adamw ? adam.decay_apart : adam.decay_in_gradient) = decay;
    update(adam);
  });
  return step;
}

}  // namespace pomona
