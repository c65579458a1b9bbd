// Bilinear resizing, joined with what always follows it: an addition or a concatenation.
#pragma once

#include <vector>

#include "pomona/math/bilinear.hpp"
#include "pomona/ops/add.hpp"

namespace pomona {
namespace ops {

/// y = the parts resized and side by side, plus `base` if there is one.
template <class T, class Real>
struct Resize {
  std::vector<Value<T>> parts;
  std::optional<Value<T>> base;
  Value<T> y;

  void forward(auto& s) const {
    for_each_part([&](const Value<T>& x, math::Bilinear<Real> bilinear, math::ChannelSlice slice) {
      const Shape places = y.shape.with_channels(x.shape.channels);
      s.launch(math::Resize<T, Real>{places, bilinear, slice, s.read(x), {s.write(y), s.read(base)}});
    });
  }

  void backward(auto& s) const {
    if (base) s.pass_gradient(*base, s.gradient_buffer(y));
    for_each_part([&](const Value<T>& x, math::Bilinear<Real> bilinear, math::ChannelSlice slice) {
      if (!x.needs_gradient) return;
      s.launch(math::ResizeGradient<T, Real>{x.shape, bilinear, slice, s.gradient(y), s.gradient_sink(x)});
    });
  }

  void for_each_part(auto&& visit) const {
    math::ChannelSlice slice{0, y.shape.channels};
    for (const Value<T>& x : parts) {
      visit(x, math::Bilinear<Real>::of(x.shape.extents[0], y.shape.extents[0]), slice);
      slice.first += x.shape.channels;
    }
  }
};

}  // namespace ops

/// fine + coarse, resized to it.
template <class G>
Tensor<G> resize_add(Tensor<G> fine, Tensor<G> coarse) {
  const Tensor<G> y = merged_tensor(fine, coarse);
  fine.graph->record({fine.id, coarse.id}, {y.id},
                     ops::Resize<typename G::Element, typename G::Real>{{coarse}, fine, y});
  return y;
}

/// The maps' channels side by side, each map resized to the first.
template <class G>
Tensor<G> resize_concatenate(const std::string& name, const std::vector<Tensor<G>>& maps) {
  Shape shape = maps.at(0).shape.with_channels(0);
  std::vector<int> inputs;
  for (const Tensor<G>& map : maps) {
    require(map.shape.levels == 1 && map.shape.batch == shape.batch, name, ": ", map.name(), " (", map.shape,
            ") must be one level of ", shape.batch, " images");
    shape.channels += map.shape.channels;
    inputs.push_back(map.id);
  }
  G& graph = *maps[0].graph;
  const Tensor<G> y = graph.tensor(name, shape, std::ranges::any_of(maps, &Tensor<G>::needs_gradient));
  graph.record(inputs, {y.id}, ops::Resize<typename G::Element, typename G::Real>{{maps.begin(), maps.end()}, {}, y});
  return y;
}

}  // namespace pomona
