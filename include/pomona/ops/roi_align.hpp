// RoIAlign over a pyramid: each region is pooled from the level that suits its size.
#pragma once

#include "pomona/math/roi_align.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {
namespace ops {

template <class T, class Real>
struct RoiAlign {
  Value<T> features;
  int finest_stride;
  Value<Detection> regions;
  Value<int> counts;
  Value<T> pooled;
  Buffer<math::RoiAxis> axes;
  Buffer<Real> weights;

  void forward(auto& s) {
    const Shape& pyramid = features.shape;
    const Index count = regions.shape.elements();
    axes = s.template allocate<math::RoiAxis>(2 * count);
    weights = s.template allocate<Real>(count * math::RoiTables<Real>{pyramid}.lines() * math::roi_bins);
    const Shape bins = pyramid.with_extent({regions.shape.channels, math::roi_bins * math::roi_bins});
    s.launch(math::WeighRoiCells<Real>{2 * count, tables(s), finest_stride, s.read(regions), s.read(counts)});
    s.launch(math::RoiAlign<T, Real>{bins, tables(s), s.read(features), s.write(pooled)});
  }

  void backward(auto& s) const {
    const Index words = Index{features.shape.planes()} * tables(s).lines() * tables(s).mask_words();
    auto* masks = s.template scratch<std::uint32_t>(words);
    s.launch(math::MarkRoiLines<Real>{words, tables(s), masks});
    s.launch(math::RoiAlignGradient<T, Real>{features.shape, tables(s), masks, s.gradient(pooled),
                                             s.gradient_sink(features)});
  }

  math::RoiTables<Real> tables(auto& s) const {
    return {features.shape, regions.shape.channels, s.data(axes), s.data(weights)};
  }
};

}  // namespace ops

/// One pixel for each region, whose channels are its 7x7 bins of the pyramid's. Unused places hold zeros.
template <class G>
Tensor<G> roi_align(Tensor<G> pyramid, int finest_stride, const Detections<G>& regions) {
  const Shape shape = regions.as_pixels(math::roi_bins * math::roi_bins * pyramid.shape.channels);
  require(shape.batch == pyramid.shape.batch, "regions of ", shape.batch, " images do not fit ", pyramid.shape);
  G& graph = *pyramid.graph;
  const Tensor<G> pooled = graph.tensor(regions.boxes.name() + ".pooled", shape, pyramid.needs_gradient);
  graph.record({pyramid.id, regions.boxes.id, regions.counts.id}, {pooled.id},
               ops::RoiAlign<typename G::Element, typename G::Real>{pyramid, finest_stride, regions.boxes,
                                                                    regions.counts, pooled});
  return pooled;
}

}  // namespace pomona
