// Joins maps into one pyramid, so that a head shared by all levels is one launch with one weight gradient.
#pragma once

#include <vector>

#include "pomona/graph/graph.hpp"
#include "pomona/math/pyramid.hpp"

namespace pomona {
namespace ops {

template <class T>
struct StackLevels {
  std::vector<Value<T>> maps;
  Value<T> pyramid;

  void forward(auto& s) const {
    math::StackLevels<T> stack{.shape = pyramid.shape, .pyramid = s.write(pyramid)};
    for (int level = 0; level < pyramid.shape.levels; ++level) stack.maps.of[level] = s.read(maps[level]);
    s.launch(stack);
  }

  void backward(auto& s) const {
    const Shape& shape = pyramid.shape;
    for (int level = 0; level < shape.levels; ++level) {
      s.pass_gradient(maps[level], s.gradient_buffer(pyramid) + shape.first_pixel(level) * shape.channels);
    }
  }
};

}  // namespace ops

template <class G>
Tensor<G> stack_levels(const std::string& name, const std::vector<Tensor<G>>& maps) {
  require(!maps.empty() && maps.size() <= Shape::max_levels, name, ": a pyramid has 1 to ", Shape::max_levels,
          " levels");
  Shape shape{maps[0].shape.batch, maps[0].shape.channels, 0};
  std::vector<int> inputs;
  for (const Tensor<G>& map : maps) {
    require(map.shape == shape.with_extent(map.shape.extents[0]), name, ": ", map.name(), " (", map.shape,
            ") does not fit on ", maps[0].shape);
    shape.extents[shape.levels++] = map.shape.extents[0];
    inputs.push_back(map.id);
  }
  G& graph = *maps[0].graph;
  const Tensor<G> pyramid = graph.tensor(name, shape, std::ranges::any_of(maps, &Tensor<G>::needs_gradient));
  graph.record(inputs, {pyramid.id}, ops::StackLevels<typename G::Element>{{maps.begin(), maps.end()}, pyramid});
  return pyramid;
}

}  // namespace pomona
