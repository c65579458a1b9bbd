// A network's input: 8-bit photos, each in the top-left corner of one padded size.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/pixels.hpp"

namespace pomona {

template <class G>
struct Photos {
  Tensor<G, std::uint8_t> rgb;
  Tensor<G, Extent> sizes;

  Photos(G& graph, int batch, Extent padded)
      : rgb(graph.template input<std::uint8_t>("photos", Shape::map(batch, padded, 3))),
        sizes(graph.template input<Extent>("photo sizes", Shape::vector(batch))) {}
};

namespace ops {

template <class T, class Real>
struct NormalizePixels {
  Value<std::uint8_t> rgb;
  Value<Extent> sizes;
  Value<T> y;

  void forward(auto& s) const {
    s.launch(math::NormalizePixels<T, Real>{y.shape.with_channels(1), s.read(rgb), s.read(sizes), s.write(y)});
  }
};

}  // namespace ops

template <class G>
Tensor<G> normalize(const Photos<G>& photos) {
  G& graph = *photos.rgb.graph;
  const Tensor<G> y = graph.tensor("input", photos.rgb.shape);
  graph.record({photos.rgb.id, photos.sizes.id}, {y.id},
               ops::NormalizePixels<typename G::Element, typename G::Real>{photos.rgb, photos.sizes, y});
  return y;
}

}  // namespace pomona
