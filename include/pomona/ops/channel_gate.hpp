// The two ends of channel attention: squeeze a map to one value a channel, and multiply a map by one value a channel.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/channel_gate.hpp"

namespace pomona {
namespace ops {

/// One pixel for each plane of `map`.
inline Shape squeezed(const Shape& map) { return {map.batch, map.channels, map.levels}; }

/// Sums x, or x * y, over each plane.
template <class T, class Backend, class Real = typename Backend::Real>
void total_planes(Schedule<Backend>& s, const Shape& map, const T* x, const T* y, bool as_mean, math::Sink<T> totals) {
  Real* partials = s.template scratch<Real>(math::partial_sum_count(map, 1));
  s.launch(math::SumProducts<T, Real>{map, x, y, partials});
  s.launch(math::TotalPlanes<T, Real>{squeezed(map), map, partials, as_mean, totals});
}

template <class T, class Real>
struct GlobalMean {
  Value<T> x, mean;

  void forward(auto& s) const { total_planes<T>(s, x.shape, s.read(x), nullptr, true, {s.write(mean)}); }

  void backward(auto& s) const {
    s.launch(math::GlobalMeanGradient<T, Real>{x.shape, s.gradient(mean), s.gradient_sink(x)});
  }
};

template <class T>
struct GateChannels {
  Value<T> x, gate, y;

  void forward(auto& s) const { s.launch(math::GateChannels<T>{x.shape, s.read(x), s.read(gate), {s.write(y)}}); }

  void backward(auto& s) const {
    if (x.needs_gradient) s.launch(math::GateChannels<T>{x.shape, s.gradient(y), s.read(gate), s.gradient_sink(x)});
    if (gate.needs_gradient) total_planes<T>(s, x.shape, s.gradient(y), s.read(x), false, s.gradient_sink(gate));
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
  x.graph->record({x.id, gate.id}, {y.id}, ops::GateChannels<typename G::Element>{x, gate, y});
  return y;
}

}  // namespace pomona
