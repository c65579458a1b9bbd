// A tensor times a constant.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/pointwise.hpp"

namespace pomona {
namespace ops {

template <class T, class Real>
struct Scale {
  Value<T> x, y;
  Real factor;

  void forward(auto& s) const { s.launch(math::Scale<T, Real>{x.shape, factor, s.read(x), {s.write(y)}}); }
  void backward(auto& s) const { s.launch(math::Scale<T, Real>{x.shape, factor, s.gradient(y), s.gradient_sink(x)}); }
};

}  // namespace ops

template <class G, class T>
Tensor<G, T> operator*(Tensor<G, T> x, double factor) {
  using Real = typename G::Real;
  const auto y = x.graph->template tensor<T>(x.name() + ".scaled", x.shape, x.needs_gradient);
  x.graph->record({x.id}, {y.id}, ops::Scale<T, Real>{x, y, static_cast<Real>(factor)});
  return y;
}

}  // namespace pomona
