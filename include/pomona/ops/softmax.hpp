// Softmax over each pixel's channels.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/softmax.hpp"

namespace pomona {
namespace ops {

template <class Backend, class Real, class Out>
void launch_softmax(Schedule<Backend>& s, const Shape& shape, bool logarithm, const Real* x, Out* y) {
  Real* largest = s.template scratch<Real>(shape.pixels());
  Real* log_sums = s.template scratch<Real>(shape.pixels());
  s.launch(math::LargestOfRows<Real>{shape.pixels(), shape.channels, x, largest});
  s.launch(math::LogSumExp<Real>{shape, x, largest, log_sums});
  s.launch(math::Softmax<Real, Out>{shape, logarithm, x, log_sums, y});
}

template <class Backend, class Real, class Out>
void launch_softmax_gradient(Schedule<Backend>& s, const Shape& shape, bool logarithm, const Out* y, const Real* dy,
                             math::Sink<Out> dx) {
  Real* shared = s.template scratch<Real>(shape.pixels());
  s.launch(math::SoftmaxSharedGradients<Real, Out>{shape, logarithm, y, dy, shared});
  s.launch(math::SoftmaxGradient<Real, Out>{shape, logarithm, y, dy, shared, dx});
}

template <class Real>
struct LogSoftmax {
  Value<Real> x, y;

  void forward(auto& s) const { launch_softmax(s, x.shape, true, s.read(x), s.write(y)); }
  void backward(auto& s) const {
    launch_softmax_gradient(s, x.shape, true, s.read(y), s.gradient(y), s.gradient_sink(x));
  }
};

}  // namespace ops

template <class G>
RealTensor<G> log_softmax(RealTensor<G> x) {
  const auto y = x.graph->template tensor<typename G::Real>(x.name() + ".log_softmax", x.shape, x.needs_gradient);
  x.graph->record({x.id}, {y.id}, ops::LogSoftmax<typename G::Real>{x, y});
  return y;
}

}  // namespace pomona
