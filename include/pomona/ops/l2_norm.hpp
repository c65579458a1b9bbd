// Scales each pixel to length one, then each channel by a learnt gamma.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/l2_norm.hpp"
#include "pomona/ops/parameter_sums.hpp"

namespace pomona {
namespace ops {

template <class T, class Real>
struct L2Normalize {
  Value<T> x, y;
  ParameterId gamma;
  Buffer<Real> inverse_lengths;

  void forward(auto& s) {
    inverse_lengths = s.template allocate<Real>(x.shape.pixels());
    s.launch(math::InverseLengths<T, Real>{x.shape, s.read(x), s.data(inverse_lengths)});
    s.launch(math::L2Normalize<T, Real>{x.shape, unit(s), s.parameter(gamma), s.write(y)});
  }

  void backward(auto& s) const {
    Real* radial = s.template scratch<Real>(x.shape.pixels());
    const ChunkSums<Real> sums = allocate_chunk_sums(s, x.shape, 1);
    s.launch(math::RadialGradients<T, Real>{x.shape, unit(s), s.parameter(gamma), s.gradient(y), radial});
    s.launch(math::L2NormalizeGradient<T, Real>{x.shape, unit(s), s.parameter(gamma), s.gradient(y), radial,
                                                s.gradient_sink(x), s.data(sums.partials)});
    total_into_gradient(s, gamma, sums);
  }

  math::UnitPixels<T, Real> unit(auto& s) const { return {s.read(x), s.data(inverse_lengths)}; }
};

}  // namespace ops

template <class G>
Tensor<G> l2_normalize(const std::string& name, Tensor<G> x, ParameterId gamma) {
  G& graph = *x.graph;
  const Index channels = graph.parameters()[gamma].size();
  require(x.shape.channels == channels, name, ": expected ", channels, " channels, but was given ", x.shape);
  const Tensor<G> y = graph.tensor(name, x.shape, x.needs_gradient || graph.updates(gamma));
  graph.record({x.id}, {y.id}, ops::L2Normalize<typename G::Element, typename G::Real>{x, y, gamma});
  return y;
}

}  // namespace pomona
