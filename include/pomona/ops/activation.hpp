// Element-wise activations. Each fuses into the epilogue of the op before it where it can.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/pointwise.hpp"

namespace pomona {
namespace ops {

template <class T>
struct Activate {
  Value<T> x, y;
  Activation activation;

  std::optional<Epilogue<T>> as_epilogue(int /*input*/) const { return {{.output = y, .activation = activation}}; }

  void forward(auto& s) const { s.launch(math::Activate<T>{x.shape, activation, s.read(x), s.write(y)}); }

  void backward(auto& s) const {
    s.launch(math::ActivateGradient<T>{x.shape, activation, s.read(x), s.gradient(y), s.gradient_sink(x)});
  }
};

}  // namespace ops

template <class G>
Tensor<G> activate(Activation activation, Tensor<G> x) {
  if (activation == Activation::none) return x;
  constexpr const char* suffixes[] = {"", ".relu", ".hard_sigmoid", ".hard_swish"};
  const Tensor<G> y = x.graph->tensor(x.name() + suffixes[static_cast<int>(activation)], x.shape, x.needs_gradient);
  x.graph->record({x.id}, {y.id}, ops::Activate<typename G::Element>{x, y, activation});
  return y;
}

template <class G>
Tensor<G> relu(Tensor<G> x) {
  return activate(Activation::relu, x);
}

}  // namespace pomona
