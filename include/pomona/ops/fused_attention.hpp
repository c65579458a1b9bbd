// An attention module in two launches, together with the joining of its input. It has no gradient.
// math/joined_attention.hpp has the kernels.
#pragma once

#include "pomona/math/joined_attention.hpp"
#include "pomona/ops/folded_conv.hpp"

namespace pomona {

/// How a map was made: `maps`, then summaries of the first of them, all resized to it and set side by side.
template <class T>
struct Join {
  /// relu(layer(the means over bins x bins windows))
  struct Summary {
    int bins;
    FoldedConv layer;
  };

  std::vector<Value<T>> maps;
  std::vector<Summary> summaries;
  /// The scale of an L2 norm that came last, if one did.
  std::optional<ParameterId> gamma;
};

/// A map that says how it was made, so that a fused op can make it again and leave it out of memory.
template <class G>
struct Joined : Tensor<G> {
  Join<typename G::Element> join;
};

struct AttentionParameters {
  ConvParameters project, channel_gate;
  ParameterId spatial_gate;
};

namespace ops {

template <class T, class Real>
struct FusedAttention {
  using Narrow = math::NarrowJoined<T, Real>;

  Shape joined;
  Join<T> join;
  AttentionParameters attention;
  Value<T> y;

  void forward(auto& s) const {
    Narrow narrow{.shape = joined,
                  .normalizes = join.gamma.has_value(),
                  .project = FoldedConv{attention.project, {}, join.gamma}.slabs(s, joined.pixels()),
                  .channel_gate = FoldedConv{attention.channel_gate, {}, join.gamma}.slabs(s, joined.batch),
                  .narrowed = s.write(y),
                  .logit_sums = s.template scratch<Real>(Index{joined.batch} * math::JoinedRuns::of(joined).per_image *
                                                         y.shape.channels)};
    auto* next = narrow.parts;
    for (const Value<T>& map : join.maps) *next++ = part(s.read(map), map.shape);
    if (!join.summaries.empty()) summarize(s, next);
    s.launch(narrow);
    s.launch(math::GateNarrowed<T, Real>{y.shape, narrow.logit_sums, s.parameter(attention.spatial_gate), s.write(y)});
    s.count_multiply_adds(y.shape.elements());
  }

  typename Narrow::Part part(const T* map, const Shape& shape) const {
    return typename Narrow::Part{map, shape.channels, math::Bilinear<Real>::of(shape.extents[0], joined.extents[0])};
  }

  void summarize(auto& s, typename Narrow::Part* parts) const {
    const Extent map = joined.extents[0];
    math::Summarize<T, Real> kernel{join.maps[0].shape, s.read(join.maps[0])};
    for (const auto& [bins, layer] : join.summaries) {
      auto& branch = kernel.branches[kernel.count++];
      branch.windows =
          math::PoolWindows{map, math::PoolAxis{map.height, bins, true}, math::PoolAxis{map.width, bins, true}};
      branch.layer = layer.slabs(s, Index{joined.batch} * bins * bins);
      const Shape shape = Shape::map(joined.batch, Extent{bins, bins}, branch.layer.outputs);
      branch.summary = s.template scratch<T>(shape.elements());
      *parts++ = part(branch.summary, shape);
    }
    s.launch(kernel);
  }
};

}  // namespace ops

/// Offers the fused op in place of the layers between x's parts and `y`, where it computes the same.
template <class G>
void offer_attention(const Joined<G>& x, const AttentionParameters& attention, Tensor<G> y) {
  G& graph = *x.graph;
  bool fits = x.join.maps.size() + x.join.summaries.size() <= math::most_joined_maps &&
              x.shape.channels <= math::most_joined_channels && y.shape.channels <= math::most_attended_channels &&
              math::fusable_width(y.shape.channels);
  std::vector<int> inputs;
  for (const auto& map : x.join.maps) {
    fits = fits && math::fusable_width(map.shape.channels);
    inputs.push_back(map.id);
  }
  for (const auto& summary : x.join.summaries) {
    const auto channels = static_cast<int>(graph.parameters()[summary.layer.conv.weight].dimensions[0]);
    fits = fits && math::fusable_width(channels) && summary.layer.folds_in(graph);
  }
  if (!fits) return;
  graph.offer(inputs, y, ops::FusedAttention<typename G::Element, typename G::Real>{x.shape, x.join, attention, y});
}

}  // namespace pomona
