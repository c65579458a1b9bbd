// Between maps and one row of channels for each plane: the global mean and the gate of squeeze-and-excitation.
#pragma once

#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// Sums x, or x * y if `y` is given.
template <class T, class Real>
struct SumProducts {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 1;
  Shape shape;
  const T* x;
  const T* y;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    sums[0] += y ? at.read(x) * at.read(y) : at.read(x);
  }
};

/// Totals the partial sums of each plane of `map`. Each pixel of `shape` is one plane.
template <class T, class Real>
struct TotalPlanes {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Shape map;
  const Real* partials;
  bool as_mean;
  Sink<T> totals;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    const int first = Chunk::before(map, static_cast<int>(at.pixel));
    Value total(0);
    for (int chunk = 0; chunk < Chunk::per_plane(map, at.level); ++chunk) total += at.read(partials, first + chunk);
    at.add(totals, as_mean ? total / Value(static_cast<Real>(map.extents[at.level].area())) : total);
  }
};

template <class T, class Real>
struct GlobalMeanGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  const T* d_mean;
  Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const typename At::Value share(1 / static_cast<Real>(shape.extents[at.level].area()));
    at.add(dx, at.read(d_mean, shape.plane(at)) * share);
  }
};

/// y = x * gate.
template <class T>
struct GateChannels {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  const T* x;
  const T* gate;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.write(y, at.read(x) * at.read(gate, shape.plane(at)));
  }
};

/// Gives dx, and sums the gate's gradient.
template <class T, class Real>
struct GateChannelsGradient {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 1;
  Shape shape;
  const T* x;
  const T* gate;
  const T* dy;
  Sink<T> dx;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    const auto gradient = at.read(dy);
    sums[0] += gradient * at.read(x);
    at.add(dx, gradient * at.read(gate, shape.plane(at)));
  }
};

}  // namespace pomona::math
