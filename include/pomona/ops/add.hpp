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

template <class G, class T>
Tensor<G, T> operator+(Tensor<G, T> a, Tensor<G, T> b) {
  require(a.shape == b.shape, "cannot add ", a.name(), " (", a.shape, ") and ", b.name(), " (", b.shape, ")");
  const auto sum = a.graph->template tensor<T>(a.name() + ".add", a.shape, a.needs_gradient || b.needs_gradient);
  a.graph->record({a.id, b.id}, {sum.id}, ops::Add<T>{a, b, sum});
  return sum;
}

/// The output of an op that resizes `coarse` and adds it to `fine`.
template <class G>
Tensor<G> merged_tensor(Tensor<G> fine, Tensor<G> coarse) {
  require(fine.shape.levels == 1 && fine.shape.with_extent(coarse.shape.extents[0]) == coarse.shape, "cannot merge ",
          coarse.name(), " (", coarse.shape, ") into ", fine.name(), " (", fine.shape, ")");
  return fine.graph->tensor(fine.name() + ".merged", fine.shape, fine.needs_gradient || coarse.needs_gradient);
}

}  // namespace pomona
