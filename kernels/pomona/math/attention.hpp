// The two gates of the guava paper's attention module, in series:
//     u = x * sigmoid(channel logits)       one gate for each image and channel
//     y = u * sigmoid(w . u)                one gate for each pixel
// u is never stored. Each direction is one pass that sums over channels and one that applies the sums.
#pragma once

#include "pomona/math/activation.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class T, class Real>
struct ChannelGates {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  const T* logits;
  Real* gates;

  POMONA_HD void operator()(Index i) const { gates[i] = sigmoid(static_cast<Real>(logits[i])); }
};

template <class T, class Real>
struct ChannelGated {
  const T* x;
  const Real* channel_gates;

  template <class At>
  POMONA_HD auto operator()(At at) const {
    return at.read(x) * at.read(channel_gates, at.image);
  }
};

template <class T, class Real>
struct SpatialGates {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 1;
  Shape shape;
  ChannelGated<T, Real> u;
  const Real* w;
  Real* gates;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    sums[0] += u(at) * at.read(w, 0);
  }

  POMONA_HD void finish(Index pixel, const Real* totals) const { gates[pixel] = sigmoid(totals[0]); }
};

template <class T, class Real>
struct ApplyGates {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  ChannelGated<T, Real> u;
  const Real* spatial_gates;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.write(y, u(at) * typename At::Value(spatial_gates[at.pixel]));
  }
};

/// The gradient of w . u, for each pixel.
template <class T, class Real>
struct SpatialLogitGradients {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 1;
  Shape shape;
  ChannelGated<T, Real> u;
  const T* dy;
  const Real* spatial_gates;
  Real* d_logits;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    sums[0] += u(at) * at.read(dy);
  }

  POMONA_HD void finish(Index pixel, const Real* totals) const {
    d_logits[pixel] = totals[0] * spatial_gates[pixel] * (1 - spatial_gates[pixel]);
  }
};

/// Writes dx, and sums the gradients of w and of the channel gates.
template <class T, class Real>
struct GatesGradient {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 2;
  Shape shape;
  ChannelGated<T, Real> u;
  const Real* w;
  const T* dy;
  const Real* spatial_gates;
  const Real* d_spatial_logits;
  Sink<T> dx;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    using Value = typename At::Value;
    const Value d_logit(d_spatial_logits[at.pixel]);
    const Value du = at.read(dy) * Value(spatial_gates[at.pixel]) + d_logit * at.read(w, 0);
    sums[0] += d_logit * u(at);
    sums[1] += du * at.read(u.x);
    at.add(dx, du * at.read(u.channel_gates, at.image));
  }
};

/// Each pixel of `shape` is one image.
template <class T, class Real>
struct ChannelLogitGradients {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  int chunks_per_image;
  const Real* partials;
  const Real* channel_gates;
  Sink<T> d_logits;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    Value total(0);
    for (int i = 0; i < chunks_per_image; ++i) total += at.read(partials, 2 * (at.pixel * chunks_per_image + i) + 1);
    const Value gate = at.read(channel_gates);
    at.add(d_logits, total * gate * (Value(1) - gate));
  }
};

}  // namespace pomona::math
