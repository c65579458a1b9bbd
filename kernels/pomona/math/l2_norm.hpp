// L2 normalisation of each pixel's channels, as in ParseNet: y = gamma * x / max(|x|, 1e-10).
#pragma once

#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class Real>
POMONA_HD Real inverse_length(Real sum_of_squares) {
  constexpr double least_length = 1e-10;  // ReLU can zero a whole pixel.
  return 1 / at_least(sqrt(sum_of_squares), Real(least_length));
}

template <class T, class Real>
struct InverseLengths {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 1;
  Shape shape;
  const T* x;
  Real* inverse_lengths;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    const auto value = at.read(x);
    sums[0] += value * value;
  }

  POMONA_HD void finish(Index pixel, const Real* totals) const { inverse_lengths[pixel] = inverse_length(totals[0]); }
};

/// x at length one.
template <class T, class Real>
struct UnitPixels {
  const T* x;
  const Real* inverse_lengths;

  template <class At>
  POMONA_HD auto operator()(At at) const {
    return at.read(x) * typename At::Value(inverse_lengths[at.pixel]);
  }
};

template <class T, class Real>
struct L2Normalize {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  UnitPixels<T, Real> unit;
  const Real* gamma;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.write(y, unit(at) * at.read(gamma, 0));
  }
};

/// How much of each pixel's gradient points along the pixel itself, where it changes nothing.
template <class T, class Real>
struct RadialGradients {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 1;
  Shape shape;
  UnitPixels<T, Real> unit;
  const Real* gamma;
  const T* dy;
  Real* radial;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    sums[0] += at.read(dy) * at.read(gamma, 0) * unit(at);
  }

  POMONA_HD void finish(Index pixel, const Real* totals) const { radial[pixel] = totals[0]; }
};

/// Writes dx, and sums gamma's gradient.
template <class T, class Real>
struct L2NormalizeGradient {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 1;
  Shape shape;
  UnitPixels<T, Real> unit;
  const Real* gamma;
  const T* dy;
  const Real* radial;
  Sink<T> dx;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    using Value = typename At::Value;
    const Value direction = unit(at);
    const Value gradient = at.read(dy);
    sums[0] += gradient * direction;
    at.add(dx, (gradient * at.read(gamma, 0) - direction * Value(radial[at.pixel])) *
                   Value(unit.inverse_lengths[at.pixel]));
  }
};

}  // namespace pomona::math
