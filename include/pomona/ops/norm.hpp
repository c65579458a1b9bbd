// Batch norm and group norm.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/norm.hpp"
#include "pomona/ops/parameter_sums.hpp"

namespace pomona {
namespace ops {

template <class Backend, class Real = typename Backend::Real>
math::NormWeights<Real> norm_weights(Schedule<Backend>& s, const BatchNormParameters& norm) {
  return {s.parameter(norm.gamma), s.parameter(norm.beta), static_cast<Real>(norm.epsilon), s.parameter(norm.mean),
          s.parameter(norm.variance)};
}

/// A batch norm's NormTables from its stored statistics, with which it is only a scale and a shift.
template <class Backend, class Real = typename Backend::Real>
Buffer<Real> stored_norm_tables(Schedule<Backend>& s, const BatchNormParameters& norm) {
  using Tables = math::NormTables<Real>;
  const Index channels = s.parameters()[norm.gamma].size();
  return s.template derive<Real>("tables", {norm.gamma, norm.beta}, Tables::count * channels, [&](Real* buffer) {
    s.launch_with_others(
        math::TablesFromStoredStatistics<Real>{channels, norm_weights(s, norm), Tables::in(buffer, channels)});
  });
}

enum class Statistics { stored, of_batch, of_groups };

template <class T, class Real>
struct Norm {
  Value<T> x;
  Statistics statistics;
  BatchNormParameters norm;  ///< A group norm has no `mean` or `variance`.
  math::NormGroups layout;
  Epilogue<T> epilogue;
  Buffer<Real> tables;

  bool accepts(const Epilogue<T>& part) const { return !part.norm && !part.coarse; }

  std::optional<Epilogue<T>> as_epilogue(int /*input*/) const {
    if (statistics != Statistics::stored) return {};
    return {{.output = epilogue.output, .norm = norm}};
  }

  void forward(auto& s) {
    tables = statistics == Statistics::stored ? stored_norm_tables(s, norm)
                                              : s.template allocate<Real>(math::NormTables<Real>::count * entries());
    const math::Normalize<T, Real> normalize{x.shape, formula(s), s.write(epilogue.output)};
    if (statistics == Statistics::stored) return s.launch(normalize);
    if (const auto moments = s.notes(x.id).moments)
      return s.launch_in_turn(tabulate(s, s.read(*moments), true), normalize);
    Real* partials = s.template scratch<Real>(math::partial_sum_count(x.shape, 2));
    s.launch_in_turn(math::SumMoments<T, Real>{x.shape, s.read(x), partials}, tabulate(s, partials, false), normalize);
  }

  void backward(auto& s) const {
    const T* dy = s.gradient(epilogue.output);
    const ChunkSums<Real> sums = allocate_chunk_sums(s, x.shape, 2);
    const math::SumNormGradients<T, Real> sum{x.shape, formula(s), dy, s.data(sums.partials)};
    math::NormInputGradient<T, Real> input_gradient{x.shape, formula(s), dy};
    if (x.needs_gradient) input_gradient.dx = s.gradient_sink(x);
    const bool residual_gets_dy = epilogue.activation == Activation::none;
    if (epilogue.residual && !residual_gets_dy && epilogue.residual->needs_gradient) {
      input_gradient.d_residual = s.gradient_sink(*epilogue.residual);
    }
    if (statistics == Statistics::stored) {
      s.launch(sum);
      s.launch(input_gradient);
    } else {
      Real* through = s.template scratch<Real>(2 * entries());
      input_gradient.through_mean = through;
      input_gradient.through_variance = through + entries();
      const math::StatisticsGradients<Real> total{layout.count(),
                                                  layout,
                                                  {sum.partials, x.shape.channels},
                                                  s.parameter(norm.gamma),
                                                  sum.formula.tables.inverse_deviation,
                                                  through,
                                                  through + entries()};
      s.launch_in_turn(sum, total, input_gradient);
    }
    if (epilogue.residual && residual_gets_dy) s.pass_gradient(*epilogue.residual, s.gradient_buffer(epilogue.output));
    total_into_gradient(s, norm.beta, sums, 0);
    total_into_gradient(s, norm.gamma, sums, 1);
  }

  Index entries() const { return Index{layout.sets()} * x.shape.channels; }

  math::NormFormula<T, Real> formula(auto& s) const {
    return {layout, math::NormTables<Real>::in(s.data(tables), entries()), s.read(x), s.read(epilogue.residual),
            epilogue.activation};
  }

  math::TablesFromMoments<Real> tabulate(auto& s, const Real* partials, bool from_convolution) const {
    math::NormWeights<Real> weights{s.parameter(norm.gamma), s.parameter(norm.beta), static_cast<Real>(norm.epsilon)};
    if (statistics == Statistics::of_batch) weights = norm_weights(s, norm);
    math::NormGroups groups = layout;
    groups.from_convolution = from_convolution;
    return {groups.count(), groups, {partials, x.shape.channels}, weights, formula(s).tables};
  }
};

template <class G>
Tensor<G> record_norm(const std::string& name, Tensor<G> x, Statistics statistics, const BatchNormParameters& norm,
                      const math::NormGroups& layout) {
  G& graph = *x.graph;
  const Index channels = graph.parameters()[norm.gamma].size();
  require(x.shape.channels == channels, name, ": expected ", channels, " channels, but was given ", x.shape);
  const Tensor<G> y =
      graph.tensor(name, x.shape, x.needs_gradient || graph.updates(norm.gamma) || graph.updates(norm.beta));
  if (statistics != Statistics::stored) graph.want_moments(x.id);
  graph.record({x.id}, {y.id}, Norm<typename G::Element, typename G::Real>{x, statistics, norm, layout, {y}});
  return y;
}

}  // namespace ops

/// Uses the batch's own statistics, and updates the stored ones, in training unless they are frozen.
template <class G>
Tensor<G> batch_norm(const std::string& name, Tensor<G> x, const BatchNormParameters& norm) {
  const bool live = x.graph->updates(norm.mean);
  require(!live || x.shape.pixels() > 1, name, ": one value a channel has no variance; use a larger batch or size");
  return ops::record_norm(name, x, live ? ops::Statistics::of_batch : ops::Statistics::stored, norm, {x.shape});
}

/// Statistics are per image and level.
template <class G>
Tensor<G> group_norm(const std::string& name, Tensor<G> x, int groups, ParameterId gamma, ParameterId beta) {
  require(groups > 0 && x.shape.channels % groups == 0, name, ": ", x.shape.channels, " channels do not make ", groups,
          " equal groups");
  return ops::record_norm(name, x, ops::Statistics::of_groups, {.gamma = gamma, .beta = beta, .epsilon = 1e-5},
                          {.shape = x.shape, .per_plane = true, .channels_per_group = x.shape.channels / groups});
}

}  // namespace pomona
