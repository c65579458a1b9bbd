// Resizing by nearest neighbour.
#pragma once

#include "pomona/math/pyramid.hpp"
#include "pomona/ops/add.hpp"

namespace pomona {
namespace ops {

/// y = x resized, plus `base` if there is one.
template <class T>
struct Nearest {
  Value<T> x;
  std::optional<Value<T>> base;
  Value<T> y;
  math::NearestRatio ratio;

  std::optional<Epilogue<T>> as_epilogue(int input) const {
    if (!base || input != base->id) return {};
    return {{.output = y, .coarse = x}};
  }

  void forward(auto& s) const {
    s.launch(math::Nearest<T>{y.shape, x.shape, ratio, s.read(x), {s.write(y), s.read(base)}});
  }

  void backward(auto& s) const {
    if (base) s.pass_gradient(*base, s.gradient_buffer(y));
    if (x.needs_gradient)
      s.launch(math::NearestGradient<T>{x.shape, y.shape, ratio, s.gradient(y), s.gradient_sink(x)});
  }
};

}  // namespace ops

/// Every second row and column, from the first.
template <class G>
Tensor<G> subsample(Tensor<G> x) {
  require(x.shape.levels == 1, x.name(), ": resizing takes one level, not ", x.shape);
  const Tensor<G> y = x.graph->tensor(x.name() + ".subsampled", x.shape.strided(2), x.needs_gradient);
  x.graph->record({x.id}, {y.id}, ops::Nearest<typename G::Element>{x, {}, y, {{2, 2}, {1, 1}}});
  return y;
}

/// FPN's top-down merge: fine + coarse, enlarged to it.
template <class G>
Tensor<G> upsample_add(Tensor<G> fine, Tensor<G> coarse) {
  const Tensor<G> y = merged_tensor(fine, coarse);
  const math::NearestRatio ratio{coarse.shape.extents[0], fine.shape.extents[0]};
  fine.graph->record({fine.id, coarse.id}, {y.id}, ops::Nearest<typename G::Element>{coarse, fine, y, ratio});
  return y;
}

}  // namespace pomona
