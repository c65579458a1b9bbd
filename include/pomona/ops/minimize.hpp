// Marks the losses that a training graph descends.
#pragma once

#include <vector>

#include "pomona/graph/graph.hpp"
#include "pomona/math/pointwise.hpp"

namespace pomona {
namespace ops {

template <class Real>
struct Ones {
  Value<Real> y;

  void forward(auto& s) const { s.launch(math::Fill<Real>{y.shape.elements(), 1, s.write(y)}); }
};

}  // namespace ops

/// Gradients become those of the sum of `losses`, which are scalars. The host can read each loss after a run.
template <class G>
void minimize(const std::vector<RealTensor<G>>& losses) {
  using Real = typename G::Real;
  G& graph = *losses.at(0).graph;
  const auto one = graph.template tensor<Real>("one", Shape{});
  graph.record({}, {one.id}, ops::Ones<Real>{one});
  for (const auto& loss : losses) graph.differentiate(graph.keep(loss), one);
}

}  // namespace pomona
