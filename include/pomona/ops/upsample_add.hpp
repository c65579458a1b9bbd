// FPN's top-down merge: a fine map plus a coarse one, enlarged to it by nearest neighbour.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/pyramid.hpp"

namespace pomona {
namespace ops {

template <class T>
struct UpsampleAdd {
  Value<T> fine, coarse, y;

  void forward(auto& s) const {
    s.launch(math::UpsampleAdd<T>{fine.shape, coarse.shape, s.read(fine), s.read(coarse), s.write(y)});
  }

  void backward(auto& s) const {
    s.pass_gradient(fine, s.gradient_buffer(y));
    if (!coarse.needs_gradient) return;
    s.launch(math::UpsampleGradient<T>{coarse.shape, fine.shape, s.gradient(y), s.gradient_sink(coarse)});
  }
};

}  // namespace ops

template <class G>
Tensor<G> upsample_add(Tensor<G> fine, Tensor<G> coarse) {
  require(fine.shape.levels == 1 && fine.shape.with_extent(coarse.shape.extents[0]) == coarse.shape, "cannot merge ",
          coarse.name(), " (", coarse.shape, ") into ", fine.name(), " (", fine.shape, ")");
  const bool needs_gradient = fine.needs_gradient || coarse.needs_gradient;
  const Tensor<G> y = fine.graph->tensor(fine.name() + ".merged", fine.shape, needs_gradient);
  fine.graph->record({fine.id, coarse.id}, {y.id}, ops::UpsampleAdd<typename G::Element>{fine, coarse, y});
  return y;
}

}  // namespace pomona
