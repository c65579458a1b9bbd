// Softmax over each pixel's channels, and its logarithm.
#pragma once

#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class Real>
struct LargestOfRows {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  int row_length;
  const Real* values;
  Real* largest;

  POMONA_HD void operator()(Index row) const {
    Real best = values[row * row_length];
    for (int i = 1; i < row_length; ++i) best = at_least(best, values[row * row_length + i]);
    largest[row] = best;
  }
};

/// ln(sum of e^x), about each pixel's largest value so that nothing overflows.
template <class Real>
struct LogSumExp {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 1;
  Shape shape;
  const Real* x;
  const Real* largest;
  Real* log_sums;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    sums[0] += exp(at.read(x) - typename At::Value(largest[at.pixel]));
  }

  POMONA_HD void finish(Index pixel, const Real* totals) const { log_sums[pixel] = largest[pixel] + log(totals[0]); }
};

template <class Real, class Out>
struct Softmax {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  bool logarithm;
  const Real* x;
  const Real* log_sums;
  Out* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const auto log_probability = at.read(x) - typename At::Value(log_sums[at.pixel]);
    at.write(y, logarithm ? log_probability : exp(log_probability));
  }
};

/// For each pixel, what every channel's gradient shares: the sum of dy for the logarithm, and else of y * dy.
template <class Real, class Out>
struct SoftmaxSharedGradients {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 1;
  Shape shape;
  bool logarithm;
  const Out* y;
  const Real* dy;
  Real* shared;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    sums[0] += logarithm ? at.read(dy) : at.read(dy) * at.read(y);
  }

  POMONA_HD void finish(Index pixel, const Real* totals) const { shared[pixel] = totals[0]; }
};

template <class Real, class Out>
struct SoftmaxGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  bool logarithm;
  const Out* y;
  const Real* dy;
  const Real* shared;
  Sink<Out> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const typename At::Value common(shared[at.pixel]);
    at.add(dx, logarithm ? at.read(dy) - exp(at.read(y)) * common : at.read(y) * (at.read(dy) - common));
  }
};

}  // namespace pomona::math
