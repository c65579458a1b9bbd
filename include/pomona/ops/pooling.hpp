// Max and mean pooling of one map.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/pooling.hpp"

namespace pomona {
namespace ops {

template <class T, class Real, bool by_max>
struct Pool {
  Value<T> x, y;
  math::PoolWindows windows;
  Buffer<T> winners;

  void forward(auto& s) {
    if constexpr (by_max) {
      winners = s.template allocate<T>(y.shape.elements());
      s.launch(math::MaxPool<T>{y.shape, windows, s.read(x), s.write(y), y.needs_gradient ? s.data(winners) : nullptr});
    } else {
      s.launch(math::MeanPool<T, Real>{y.shape, windows, s.read(x), s.write(y)});
    }
  }

  void backward(auto& s) const {
    s.launch(math::PoolGradient<T, Real>{x.shape, windows, by_max ? s.data(winners) : nullptr, s.gradient(y),
                                         s.gradient_sink(x)});
  }
};

/// The windows lie over the top-left `covered` cells.
template <bool by_max, class G>
Tensor<G> record_pool(Tensor<G> x, Extent covered, Extent size, bool adaptive) {
  require(x.shape.levels == 1, x.name(), ": pooling takes one level, not ", x.shape);
  const std::string name = text(x.name(), by_max ? ".max" : ".mean", adaptive ? text(size.height) : "_pool");
  const Tensor<G> y = x.graph->tensor(name, x.shape.with_extent(size), x.needs_gradient);
  const math::PoolWindows windows{
      x.shape.extents[0], {covered.height, size.height, adaptive}, {covered.width, size.width, adaptive}};
  x.graph->record({x.id}, {y.id}, Pool<typename G::Element, typename G::Real, by_max>{x, y, windows});
  return y;
}

}  // namespace ops

/// 3x3 with stride 2, as in ResNet's stem.
template <class G>
Tensor<G> max_pool(Tensor<G> x) {
  return ops::record_pool<true>(x, x.shape.extents[0], x.shape.strided(2).extents[0], false);
}

template <class G>
Tensor<G> adaptive_max(Tensor<G> x, Extent size) {
  const Extent map = x.shape.extents[0];
  // A winner's number must be exact in bf16.
  require(map.height <= 14 * size.height && map.width <= 14 * size.width, x.name(),
          ": max pooling shrinks by at most 14");
  return ops::record_pool<true>(x, map, size, true);
}

template <class G>
Tensor<G> adaptive_mean(Tensor<G> x, int bins) {
  return ops::record_pool<false>(x, x.shape.extents[0], {bins, bins}, true);
}

/// Whole square windows only, unless the map is smaller than one.
template <class G>
Tensor<G> mean_pool(Tensor<G> x, int window) {
  const Extent map = x.shape.extents[0];
  const Extent size{std::max(map.height / window, 1), std::max(map.width / window, 1)};
  const Extent covered{std::min(size.height * window, map.height), std::min(size.width * window, map.width)};
  return ops::record_pool<false>(x, covered, size, true);
}

}  // namespace pomona
