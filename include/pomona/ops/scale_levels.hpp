// Multiplies each level of a pyramid by its own learnt number.
#pragma once

#include <vector>

#include "pomona/graph/graph.hpp"
#include "pomona/math/channel_gate.hpp"
#include "pomona/math/pyramid.hpp"

namespace pomona {
namespace ops {

template <class Real>
struct ScaleLevels {
  Value<Real> x, y;
  std::vector<ParameterId> scales;

  void forward(auto& s) const { s.launch(math::ScaleLevels<Real>{x.shape, s.read(x), factors(s), {s.write(y)}}); }

  void backward(auto& s) const {
    if (x.needs_gradient) s.launch(math::ScaleLevels<Real>{x.shape, s.gradient(y), factors(s), s.gradient_sink(x)});
    Real* partials = s.template scratch<Real>(math::partial_sum_count(x.shape, 1));
    s.launch(math::SumProducts<Real, Real>{x.shape, s.gradient(y), s.read(x), partials});
    math::LevelScaleGradients<Real> totals{x.shape.levels, x.shape, partials};
    for (int level = 0; level < x.shape.levels; ++level) totals.d_scales.of[level] = s.gradient_sink(scales[level]);
    s.launch(totals);
  }

  math::PerLevel<const Real*> factors(auto& s) const {
    math::PerLevel<const Real*> pointers{};
    for (int level = 0; level < x.shape.levels; ++level) pointers.of[level] = s.parameter(scales[level]);
    return pointers;
  }
};

}  // namespace ops

template <class G>
RealTensor<G> scale_levels(const std::string& name, RealTensor<G> x, const std::vector<ParameterId>& scales) {
  G& graph = *x.graph;
  require(std::ssize(scales) == x.shape.levels, name, ": ", scales.size(), " scales for ", x.shape);
  const bool learns = std::ranges::any_of(scales, [&](ParameterId scale) { return graph.updates(scale); });
  const auto y = graph.template tensor<typename G::Real>(name, x.shape, x.needs_gradient || learns);
  graph.record({x.id}, {y.id}, ops::ScaleLevels<typename G::Real>{x, y, scales});
  return y;
}

}  // namespace pomona
