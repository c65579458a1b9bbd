// An inverted residual block in one to three launches. It has no gradient. math/inverted_residual.hpp has the kernels.
#pragma once

#include "pomona/math/inverted_residual.hpp"
#include "pomona/ops/folded_conv.hpp"

namespace pomona {

struct BlockParameters {
  struct Gate {
    FoldedConv reduce, expand;
  };

  std::optional<FoldedConv> expand;
  FoldedConv depthwise;
  std::optional<Gate> gate;
  FoldedConv project;
  Activation activation;
  bool adds_input;
};

namespace ops {

template <class T, class Real>
struct FusedBlock {
  Value<T> x, y;
  BlockParameters block;
  math::ConvGeometry depthwise;

  void forward(auto& s) const {
    const Shape& shape = depthwise.output;
    const math::ExpandAndFilter<T, Real> source{
        .x = s.read(x),
        .expand = block.expand ? block.expand->slabs(s, x.shape.pixels()) : math::SlabLayer<T, Real>{},
        .depthwise = depthwise,
        .taps = block.depthwise.taps(s, shape.pixels()),
        .bias = block.depthwise.tables(s).shift,
        .activation = block.activation};
    const math::Projection<T, Real> projection{block.project.slabs(s, shape.pixels()),
                                               block.adds_input ? s.read(x) : nullptr, s.write(y)};
    if (!block.gate && math::WholeBlock<T, Real>::supports(depthwise.kernel, y.shape.channels)) {
      return s.launch(math::WholeBlock<T, Real>{source, projection});
    }

    const Index per_term = Index{shape.batch} * shape.channels;
    T* filtered = s.template scratch<T>(shape.elements());
    Real* sums =
        block.gate ? s.template scratch<Real>(per_term * math::DepthwiseTiles::per_image(shape.extents[0])) : nullptr;
    s.launch(math::FilterAndSqueeze<T, Real>{source, filtered, sums});
    math::Excite<T, Real> gate{shape, sums};
    if (block.gate) {
      gate.reduce = block.gate->reduce.slabs(s, shape.batch);
      gate.expand = block.gate->expand.slabs(s, shape.batch);
      gate.logits = s.template scratch<Real>(per_term * gate.expand.input_slabs());
      s.launch(gate);
    }
    s.launch(math::GatedProjection<T, Real>{shape, filtered, gate.expand.input_slabs(), gate.logits, projection});
  }
};

}  // namespace ops

/// Offers the fused op in place of the layers between `x` and `y`, where it computes the same.
template <class G>
void offer_block(Tensor<G> x, const BlockParameters& block, Tensor<G> y) {
  using T = typename G::Element;
  using Real = typename G::Real;
  G& graph = *x.graph;
  const std::vector<Index>& filter = graph.parameters()[block.depthwise.conv.weight].dimensions;
  const auto expanded = static_cast<int>(filter[0]);
  const bool fits =
      x.shape.levels == 1 && block.activation != Activation::hard_sigmoid &&
      std::ranges::all_of(std::array{x.shape.channels, expanded, y.shape.channels}, math::fusable_width) &&
      (!block.gate || expanded <= math::Excite<T, Real>::most_channels);
  const bool folds = (!block.expand || block.expand->folds_in(graph)) && block.depthwise.folds_in(graph) &&
                     block.project.folds_in(graph);
  if (!fits || !folds) return;
  const math::ConvGeometry depthwise{x.shape.with_channels(expanded), y.shape.with_channels(expanded),
                                     static_cast<int>(filter[2]), block.depthwise.conv.stride};
  graph.offer({x.id}, y, ops::FusedBlock<T, Real>{x, y, block, depthwise});
}

}  // namespace pomona
