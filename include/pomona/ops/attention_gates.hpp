// A channel gate and then a spatial gate. math/attention.hpp has the formula.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/attention.hpp"
#include "pomona/ops/parameter_sums.hpp"

namespace pomona {
namespace ops {

template <class T, class Real>
struct AttentionGates {
  Value<T> x, channel_logits;
  ParameterId spatial_weight;
  Value<T> y;
  Value<Real> channel_gates, spatial_gates;

  void forward(auto& s) const {
    s.launch_in_turn(
        math::ChannelGates<T, Real>{channel_gates.shape.elements(), s.read(channel_logits), s.write(channel_gates)},
        math::SpatialGates<T, Real>{x.shape, gated(s), s.parameter(spatial_weight), s.write(spatial_gates)},
        math::ApplyGates<T, Real>{x.shape, gated(s), s.read(spatial_gates), s.write(y)});
    s.count_multiply_adds(x.shape.elements());
  }

  void backward(auto& s) const {
    const T* dy = s.gradient(y);
    Real* d_spatial = s.template scratch<Real>(x.shape.pixels());
    const ChunkSums<Real> sums = allocate_chunk_sums(s, x.shape, 2);
    Real* partials = s.data(sums.partials);
    s.launch_in_turn(
        math::SpatialLogitGradients<T, Real>{x.shape, gated(s), dy, s.read(spatial_gates), d_spatial},
        math::GatesGradient<T, Real>{x.shape, gated(s), s.parameter(spatial_weight), dy, s.read(spatial_gates),
                                     d_spatial, s.gradient_sink(x), partials},
        math::ChannelLogitGradients<T, Real>{channel_logits.shape, math::Chunk::per_plane(x.shape, 0), partials,
                                             s.read(channel_gates), s.gradient_sink(channel_logits)});
    total_into_gradient(s, spatial_weight, sums);
  }

  math::ChannelGated<T, Real> gated(auto& s) const { return {s.read(x), s.read(channel_gates)}; }
};

}  // namespace ops

/// The gates can be inspected, as the tensors "NAME.channel_gates" and "NAME.spatial_gates".
template <class G>
Tensor<G> attention_gates(const std::string& name, Tensor<G> x, Tensor<G> channel_logits, ParameterId spatial_weight) {
  using Real = typename G::Real;
  G& graph = *x.graph;
  require(x.shape.levels == 1 && channel_logits.shape == x.shape.with_extent({1, 1}) &&
              graph.parameters()[spatial_weight].size() == x.shape.channels,
          name, ": these gates do not fit ", x.shape);
  const Tensor<G> y =
      graph.tensor(name, x.shape, x.needs_gradient || channel_logits.needs_gradient || graph.updates(spatial_weight));
  const auto channel = graph.template tensor<Real>(name + ".channel_gates", channel_logits.shape);
  const auto spatial = graph.template tensor<Real>(name + ".spatial_gates", x.shape.with_channels(1));
  graph.record({x.id, channel_logits.id}, {y.id, channel.id, spatial.id},
               ops::AttentionGates<typename G::Element, Real>{x, channel_logits, spatial_weight, y, channel, spatial});
  return y;
}

}  // namespace pomona
