// Kernels that treat each element on its own. All are bound by memory.
#pragma once

#include "pomona/math/activation.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class T>
struct AddTo {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  const T* x;
  Sink<T> sum;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.add(sum, at.read(x));
  }
};

template <class T, class Real>
struct Scale {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Real factor;
  const T* x;
  Sink<T> y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.add(y, at.read(x) * typename At::Value(factor));
  }
};

template <class T>
struct Activate {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Activation activation;
  const T* x;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.write(y, activate(activation, at.read(x)));
  }
};

template <class T>
struct ActivateGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Activation activation;
  const T* x;
  const T* dy;
  Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.add(dx, activation_gradient(activation, at.read(x), at.read(dy)));
  }
};

template <class Real>
struct Fill {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  Real value;
  Real* y;

  POMONA_HD void operator()(Index i) const { y[i] = value; }
};

}  // namespace pomona::math
