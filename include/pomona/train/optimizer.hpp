// The last step of a training graph: two launches that judge the gradient, and one that updates every parameter.
#pragma once

#include <cmath>

#include "pomona/graph/graph.hpp"
#include "pomona/math/optimizers.hpp"

namespace pomona {

struct Optimizer {
  enum class Rule { sgd, adam, adamw };
  Rule rule = Rule::adamw;
  /// It reaches biases and norms too, unless the model exempts them. AdamW keeps it apart from the gradient.
  double weight_decay = 0.05;
  /// A longer gradient, of all parameters together, is scaled down to this. 0 for no limit.
  double gradient_limit = 0;
  /// The share of the learning rate that a pretrained backbone gets.
  double pretrained_rate = 1;

  void fields(auto&& visit) {
    visit("rule", rule);
    visit("weight_decay", weight_decay);
    visit("gradient_limit", gradient_limit);
    visit("pretrained_rate", pretrained_rate);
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

// Keys of a Runtime's states. Checkpoints use them too.
inline constexpr const char* velocities_state = "velocities";
inline constexpr const char* means_state = "means";
inline constexpr const char* squares_state = "squares";
inline constexpr const char* averages_state = "averages";
inline constexpr const char* verdict_state = "verdict";

/// An array that is laid out as the first `count` values of the parameters are.
struct OptimizerState {
  const char* key;
  Index count;
};

inline std::vector<OptimizerState> optimizer_states(const Optimizer& optimizer, bool averaged,
                                                    const ParameterLayout& layout) {
  std::vector<OptimizerState> states = {{means_state, layout.learning}, {squares_state, layout.learning}};
  if (optimizer.rule == Optimizer::Rule::sgd) states = {{velocities_state, layout.learning}};
  if (averaged) states.push_back({averages_state, layout.changing});
  return states;
}

template <class Backend, class Real = typename Backend::Real>
const math::Verdict<Real>* judge_step(Schedule<Backend>& s, const Shape& rows, double limit,
                                      const std::vector<Value<Real>>& losses) {
  // Enough to fill a GPU. One block adds up what they leave, so there should be no more.
  const Shape folded = Shape::matrix(std::min(rows.extents[0].width, 1 << 16), rows.channels);
  const Index count = math::partial_sum_count(folded, 1);
  Real* partials = s.template scratch<Real>(count);
  s.launch(math::SumSquares<Real>{folded, rows.pixels(), s.all_parameter_gradients(), partials});
  math::JudgeStep<Real> judge{1, static_cast<int>(count), partials, static_cast<Real>(limit),
                              s.data(s.template state<math::Verdict<Real>>(verdict_state, 1))};
  require(std::ssize(losses) <= judge.most_losses, "a model may have ", judge.most_losses, " losses at most");
  for (const Value<Real>& loss : losses) judge.losses[judge.loss_count++] = s.read(loss);
  s.launch(judge);
  return judge.verdict;
}

/// Returns the input that takes each step's settings. A step changes nothing unless its gradient and these `losses`
/// are finite. `await_gradients` comes first in the update.
template <class G>
auto optimize(G& graph, const Optimizer& optimizer, bool averaged = false,
              const std::vector<Value<typename G::Real>>& losses = {},
              const std::function<void(Schedule<typename G::Backend>&)>& await_gradients = {}) {
  using Real = typename G::Real;
  const Value<math::StepSettings<Real>> step = graph.template input<math::StepSettings<Real>>("step", Shape{});
  const ParameterLayout layout(graph.parameters(), Mode::training);
  require(layout.learning > 0, "nothing to train: every parameter is frozen");
  const Shape rows = ParameterLayout::as_rows(layout.learning);
  const Shape updated = averaged ? ParameterLayout::as_rows(layout.changing) : rows;
  const math::Decay<Real> decay{static_cast<Real>(optimizer.weight_decay), layout.decaying / rows.channels};
  const math::RateShares<Real> rate_share{static_cast<Real>(optimizer.pretrained_rate),
                                          layout.fresh_begin / rows.channels, layout.fresh_end / rows.channels};
  const std::vector<OptimizerState> states = optimizer_states(optimizer, averaged, layout);
  graph.update_with([=](Schedule<typename G::Backend>& s) {
    if (await_gradients) await_gradients(s);
    const math::Verdict<Real>* verdict = judge_step(s, rows, optimizer.gradient_limit, losses);
    std::map<std::string, Real*> state;
    for (const OptimizerState& one : states) state[one.key] = s.data(s.template state<Real>(one.key, one.count));
    const auto update = [&]<class Rule>(const Rule& rule) {
      s.launch(math::Update<Real, Rule>{updated, rows.pixels(), s.read(step), rule, verdict,
                                        s.all_parameter_gradients(), s.all_parameters(), state[averages_state],
                                        rate_share});
    };
    if (optimizer.rule == Optimizer::Rule::sgd) return update(math::Sgd<Real>{decay, state[velocities_state]});
    math::Adam<Real> adam{.means = state[means_state], .squares = state[squares_state]};
    (optimizer.rule == Optimizer::Rule::adamw ? adam.decay_apart : adam.decay_in_gradient) = decay;
    update(adam);
  });
  return step;
}

}  // namespace pomona
