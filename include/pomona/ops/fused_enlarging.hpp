// A 1x1 convolution, its bilinear resizing and what follows, in one launch. Neither op has a gradient.
// math/enlarged_layer.hpp has the kernels.
#pragma once

#include "pomona/math/enlarged_layer.hpp"
#include "pomona/ops/folded_conv.hpp"
#include "pomona/ops/pixel_classes.hpp"

namespace pomona {
namespace ops {

template <class T, class Real>
struct EnlargedLayer {
  Value<T> coarse;
  FoldedConv layer;

  math::EnlargedLayer<T, Real> to(auto& s, const Shape& fine) const {
    return math::EnlargedLayer<T, Real>{fine.batch, s.read(coarse), layer.slabs(s, coarse.shape.pixels()),
                                        math::Bilinear<Real>::of(coarse.shape.extents[0], fine.extents[0])};
  }
};

template <class T, class Real>
struct MergeEnlarged {
  EnlargedLayer<T, Real> source;
  Value<T> fine, y;

  void forward(auto& s) const {
    s.launch(math::MergeEnlarged<T, Real>{source.to(s, y.shape), s.read(fine), s.write(y)});
  }
};

template <class T, class Real>
struct ClassifyEnlarged {
  EnlargedLayer<T, Real> source;
  Value<std::uint8_t> labels;

  void forward(auto& s) const {
    s.launch(math::ClassifyEnlarged<T, Real>{source.to(s, labels.shape), s.write(labels)});
  }
};

}  // namespace ops

/// Offers one op for y = resize_add(fine, relu(layer(coarse))), where it computes the same.
template <class G>
void offer_merge(Tensor<G> fine, Tensor<G> coarse, const FoldedConv& layer, Tensor<G> y) {
  G& graph = *y.graph;
  if (!math::fusable_width(coarse.shape.channels) || !math::fusable_width(y.shape.channels) || !layer.folds_in(graph))
    return;
  graph.offer({fine.id, coarse.id}, y,
              ops::MergeEnlarged<typename G::Element, typename G::Real>{{coarse, layer}, fine, y});
}

/// Offers one op for labels = best_classes(classify(x)), where it computes the same.
template <class G>
void offer_classes(Tensor<G> x, const ConvParameters& classify, Labels<G> labels) {
  using T = typename G::Element;
  using Real = typename G::Real;
  G& graph = *x.graph;
  const Index classes = graph.parameters()[classify.weight].dimensions[0];
  if (!math::fusable_width(x.shape.channels) || classes > math::ClassifyEnlarged<T, Real>::most_classes) return;
  graph.offer({x.id}, labels, ops::ClassifyEnlarged<T, Real>{{x, {classify}}, labels});
}

}  // namespace pomona
