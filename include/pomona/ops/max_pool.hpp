// The 3x3 max pool with stride 2 of ResNet's stem.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/max_pool.hpp"

namespace pomona {
namespace ops {

template <class T>
struct MaxPool {
  Value<T> x, y;
  Buffer<T> winners;

  void forward(auto& s) {
    winners = s.template allocate<T>(y.shape.elements());
    s.launch(math::MaxPool<T>{y.shape, x.shape, s.read(x), s.write(y), y.needs_gradient ? s.data(winners) : nullptr});
  }

  void backward(auto& s) const {
    s.launch(math::MaxPoolGradient<T>{x.shape, y.shape, s.data(winners), s.gradient(y), s.gradient_sink(x)});
  }
};

}  // namespace ops

template <class G>
Tensor<G> max_pool(Tensor<G> x) {
  const Tensor<G> y = x.graph->tensor(x.name() + ".max_pool", x.shape.strided(2), x.needs_gradient);
  x.graph->record({x.id}, {y.id}, ops::MaxPool<typename G::Element>{x, y});
  return y;
}

}  // namespace pomona
