// Lesson 3: SiLU, y = x * sigmoid(x), as an op that the library knows nothing about.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/activation.hpp"

namespace lesson {

using pomona::Shape;
using pomona::math::Traversal;

/// `At` is one pixel and a few channels: a SIMD vector on a CPU, and a thread's registers on a GPU.
template <class T>
struct SiluKernel {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  const T* x;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.write(y, at.read(x) * pomona::math::sigmoid(at.read(x)));
  }
};

template <class T>
struct SiluGradientKernel {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  const T* x;
  const T* dy;
  pomona::math::Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const typename At::Value one(1);
    const auto gate = pomona::math::sigmoid(at.read(x));
    at.add(dx, at.read(dy) * gate * (one + at.read(x) * (one - gate)));
  }
};

template <class T>
struct Silu {
  pomona::Value<T> x, y;

  void forward(auto& s) const { s.launch(SiluKernel<T>{x.shape, s.read(x), s.write(y)}); }
  void backward(auto& s) const {
    s.launch(SiluGradientKernel<T>{x.shape, s.read(x), s.gradient(y), s.gradient_sink(x)});
  }
};

template <class G>
pomona::Tensor<G> silu(pomona::Tensor<G> x) {
  const auto y = x.graph->tensor(x.name() + ".silu", x.shape, x.needs_gradient);
  x.graph->record({x.id}, {y.id}, Silu<typename G::Element>{x, y});
  return y;
}

}  // namespace lesson
