// Average pooling to a square grid of bins, whatever the map's size.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/adaptive_mean.hpp"

namespace pomona {
namespace ops {

template <class T, class Real>
struct AdaptiveMean {
  Value<T> x, y;

  void forward(auto& s) const {
    s.launch(math::AdaptiveMean<T, Real>{y.shape, x.shape.extents[0], s.read(x), s.write(y)});
  }

  void backward(auto& s) const {
    s.launch(math::AdaptiveMeanGradient<T, Real>{x.shape, y.shape.extents[0], s.gradient(y), s.gradient_sink(x)});
  }
};

}  // namespace ops

template <class G>
Tensor<G> adaptive_mean(Tensor<G> x, int bins) {
  require(x.shape.levels == 1, x.name(), ": pooling takes one level, not ", x.shape);
  const Tensor<G> y =
      x.graph->tensor(text(x.name(), ".mean", bins), x.shape.with_extent({bins, bins}), x.needs_gradient);
  x.graph->record({x.id}, {y.id}, ops::AdaptiveMean<typename G::Element, typename G::Real>{x, y});
  return y;
}

}  // namespace pomona
