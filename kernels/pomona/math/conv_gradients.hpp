// The small kernels around a convolution's backward pass, for dense and depthwise filters alike.
//
// With a stored norm folded in, y = activate(x * (w * scale) + shift + residual), and the convolution's own result is
// never stored. Gamma's gradient does not need it: the sum of g * (x * w) equals w . d(w * scale).
#pragma once

#include "pomona/math/channel_totals.hpp"
#include "pomona/math/norm.hpp"

namespace pomona::math {

/// Whether an activation's output tells its slope, so that its input need not be kept.
inline bool slope_shows_in_output(Activation activation) { return activation != Activation::hard_swish; }

/// g, the gradient before the activation, and its sums.
template <class T, class Real, class Out>
struct EpilogueGradient {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 1;
  Shape shape;
  Activation activation;
  const Out* y;  ///< Null with no activation.
  const Out* dy;
  T* g;  ///< Null when dy serves as it is.
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    using Value = typename At::Value;
    Value value = at.read(dy);
    if (activation == Activation::relu) value = activation_gradient(activation, at.read(y), value);
    if (activation == Activation::hard_sigmoid) {
      value = activation_gradient(activation, at.read(y) * Value(6) - Value(3), value);
    }
    if (g) at.write(g, value);
    sums[0] += value;
  }
};

/// Sums the splits in order and undoes the folding. Each "pixel" of `shape` is the filter of one output channel.
template <class Real>
struct FinishFilterGradient {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 1;
  Shape shape;
  int splits;
  const Real* partials;
  const Real* weights;
  const Real* scale;  ///< Null with no folded norm, and then `weights_dot_gradient` is not written.
  Sink<Real> d_weights;
  Real* weights_dot_gradient;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    auto folded = at.read(partials);
    const Index filters = shape.extents[0].width;
    for (int split = 1; split < splits; ++split) folded += at.read(partials, split * filters + at.pixel);
    if (scale) sums[0] += folded * at.read(weights);
    at.add(d_weights, scale ? folded * typename At::Value(scale[at.pixel]) : folded);
  }

  POMONA_HD void finish(Index filter, const Real* totals) const {
    if (scale) weights_dot_gradient[filter] = totals[0];
  }
};

/// The gradients of a folded norm's beta and gamma.
template <class Real>
struct FoldedNormGradients {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  int groups;
  PartialRows<Real> gradient_sums;
  NormTables<const Real> folded;
  const Real* weights_dot_gradient;
  Sink<Real> d_beta;
  Sink<Real> d_gamma;

  POMONA_HD int length(int /*channel*/) const { return gradient_sums.rows; }
  POMONA_HD void operator()(int c, int chunk, Real* sums) const { sums[0] += gradient_sums.at(chunk, c); }

  POMONA_HD void finish(int c, const Real* totals) const {
    d_beta.add(c, totals[0]);
    d_gamma.add(c, (weights_dot_gradient[c] - folded.mean[c] * totals[0]) * folded.inverse_deviation[c]);
  }
};

}  // namespace pomona::math
