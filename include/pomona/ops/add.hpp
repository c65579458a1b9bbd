// The sum of two tensors of one shape. It fuses into either one's producer, as a residual.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/pointwise.hpp"

namespace pomona {
namespace ops {

template <class T>
struct Add {
  Value<T> a, b, sum;

  std::optional<Epilogue<T>> as_epilogue(int input) const {
    return {{.output = sum, .residual = input == a.id ? b : a}};
  }

  void forward(auto& s) const { s.launch(math::AddTo<T>{a.shape, s.read(a), {s.write(sum), s.read(b)}}); }

  void backward(auto& s) const {
    s.pass_gradient(a, s.gradient_buffer(sum));
    s.pass_gradient(b, s.gradient_buffer(sum));
  }
};

}  // namespace ops

template <class G>
Tensor<G> operator+(Tensor<G> a, Tensor<G> b) {
  require(a.shape == b.shape, "cannot add ", a.name(), " (", a.shape, ") and ", b.name(), " (", b.shape, ")");
  const Tensor<G> sum = a.graph->tensor(a.name() + ".add", a.shape, a.needs_gradient || b.needs_gradient);
  a.graph->record({a.id, b.id}, {sum.id}, ops::Add<typename G::Element>{a, b, sum});
  return sum;
}

}  // namespace pomona
