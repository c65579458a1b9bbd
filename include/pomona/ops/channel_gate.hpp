// The two ends of channel attention: squeeze a map to one value a channel, and multiply a map by one value a channel.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/channel_gate.hpp"

namespace pomona {
namespace ops {

/// One pixel for each plane of `map`.
inline Shape squeezed(const Shape& map) { return {map.batch, map.channels, map.levels}; }

template <class T, class Real>
struct GlobalMean {
  Value<T> x, mean;

  void forward(auto& s) const {
    Real* partials = s.template scratch<Real>(math::partial_sum_count(x.shape, 1));
    s.launch_in_turn(math::SumProducts<T, Real>{x.shape, s.read(x), nullptr, partials},
                     math::TotalPlanes<T, Real>{mean.shape, x.shape, partials, true, math::Sink<T>{s.write(mean)}});
  }

  void backward(auto& s) const {
    s.launch(math::GlobalMeanGradient<T, Real>{x.shape, s.gradient(mean), s.gradient_sink(x)});
  }
};

template <class T, class Real>
struct GateChannels {
  Value<T> x, gate, y;

  void forward(auto& s) const { s.launch(math::GateChannels<T>{x.shape, s.read(x), s.read(gate), s.write(y)}); }

  void backward(auto& s) const {
    Real* partials = s.template scratch<Real>(math::partial_sum_count(x.shape, 1));
    s.launch_in_turn(math::GateChannelsGradient<T, Real>{x.shape, s.read(x), s.read(gate), s.gradient(y),
                                                         s.gradient_sink(x), partials},
                     math::TotalPlanes<T, Real>{gate.shape, x.shape, partials, false, s.gradient_sink(gate)});
  }
};

}  // namespace ops

template <class G>
Tensor<G> global_mean(Tensor<G> x) {
  const Tensor<G> mean = x.graph->tensor(x.name() + ".mean", ops::squeezed(x.shape), x.needs_gradient);
  x.graph->record({x.id}, {mean.id}, ops::GlobalMean<typename G::Element, typename G::Real>{x, mean});
  return mean;
}

template <class G>
Tensor<G> gate_channels(Tensor<G> x, Tensor<G> gate) {
  require(gate.shape == ops::squeezed(x.shape), gate.name(), ": a gate of ", gate.shape, " does not fit ", x.shape);
  const Tensor<G> y = x.graph->tensor(x.name() + ".gated", x.shape, x.needs_gradient || gate.needs_gradient);
  x.graph->record({x.id, gate.id}, {y.id}, ops::GateChannels<typename G::Element, typename G::Real>{x, gate, y});
  return y;
}

}  // namespace pomona
