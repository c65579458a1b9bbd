// Depthwise convolution: each channel has its own Size x Size filter. It is bound by memory, so a place is a strip of
// neighbouring pixels that share their loads, and the window and stride are compile-time so that the strip stays in
// registers.
#pragma once

#include "pomona/math/conv.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

inline constexpr int depthwise_strip = 4;

/// `shape` with one pixel for each strip.
inline Shape strips_of(Shape shape) {
  for (Extent& extent : shape.extents) extent.width = divide_up(extent.width, depthwise_strip);
  return shape;
}

/// Calls body<Size, Stride>() for a window that is known only at run time.
template <class Body>
void with_depthwise_window(const ConvGeometry& geometry, Body body) {
  if (geometry.kernel == 3) {
    geometry.stride == 1 ? body.template operator()<3, 1>() : body.template operator()<3, 2>();
  } else {
    geometry.stride == 1 ? body.template operator()<5, 1>() : body.template operator()<5, 2>();
  }
}

/// [channel][tap] weights, times a folded norm's scale, to [tap][channel].
template <class Real>
struct PackDepthwiseFilter {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  int taps;
  const Real* weights;
  const Real* scale;
  Real* packed;

  POMONA_HD void operator()(Index i) const {
    const Index channel = i / taps;
    packed[i % taps * (count / taps) + channel] = weights[i] * (scale ? scale[channel] : 1);
  }
};

/// Along one axis, the source pixels that a run of `side` pixels of a pass's destination reads.
template <int Size, int Stride, ConvPass pass, int side>
struct DepthwiseAxis {
  static constexpr bool forward = pass == ConvPass::forward;
  static constexpr int pad = (Size - 1) / 2;
  static constexpr int before = forward ? pad : pad / Stride;
  static constexpr int sources = before + 1 + (forward ? (side - 1) * Stride + pad : (side - 1 + pad) / Stride);
  static_assert(forward || side % Stride == 0);

  POMONA_HD static int first_source(int run) { return run * (forward ? side * Stride : side / Stride) - before; }

  /// The tap that joins the run's pixel to one of its sources. It is negative if there is none.
  POMONA_HD static constexpr int tap(int pixel, int source) {
    const int tap = forward ? source - pixel * Stride : pixel + pad - (source - before) * Stride;
    return tap < Size ? tap : -1;
  }
};

/// Visits every pairing of a strip's pixel with a source pixel, as `visit(pixel in strip, tap, source value)`.
template <int Size, int Stride, ConvPass pass, class At, class T, class Visit>
POMONA_HD void for_each_depthwise_tap(At at, const Shape& shape, const T* source, Visit&& visit) {
  using Across = DepthwiseAxis<Size, Stride, pass, depthwise_strip>;
  constexpr bool forward = Across::forward;
  constexpr int pad = Across::pad;
  const Extent extent = shape.extents[at.level];
  const int x = Across::first_source(at.x) + Across::before;
  const Index corner = shape.pixel(Position{at.level, at.image, 0, x});
  POMONA_UNROLL
  for (int row = 0; row < Size; ++row) {
    const int reach = forward ? at.y * Stride + row - pad : at.y + pad - row;
    const int y = forward ? reach : reach / Stride;
    if (reach < 0 || y >= extent.height || (!forward && reach % Stride != 0)) continue;
    POMONA_UNROLL
    for (int offset = -Across::before; offset < Across::sources - Across::before; ++offset) {
      if (x + offset < 0 || x + offset >= extent.width) continue;
      const Index pixel = corner + Index{y} * extent.width + offset;
      if (offset >= 0 && (forward ? row >= Size - Stride : row < Stride)) at.expect(source, pixel);
      const auto value = at.read(source, pixel);
      POMONA_UNROLL
      for (int i = 0; i < depthwise_strip; ++i) {
        const int column = Across::tap(i, offset + Across::before);
        if (column >= 0) visit(i, row * Size + column, value);
      }
    }
  }
}

/// The forward pass or the input gradient, with the operands of a dense Convolve.
template <class T, class Real, int Size, int Stride, ConvPass pass>
struct DepthwiseConvolve {
  static constexpr Traversal traversal = Traversal::pixels;
  static constexpr int most_lanes = 4;
  Shape shape;
  ConvGeometry geometry;
  const T* source;
  const Real* packed_filter;
  const Real* bias;
  const T* residual;
  Activation activation;
  T* destination;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    constexpr bool forward = pass == ConvPass::forward;
    const Shape& from = forward ? geometry.input : geometry.output;
    const Shape& to = forward ? geometry.output : geometry.input;
    Value sums[depthwise_strip];
    POMONA_UNROLL
    for (Value& sum : sums) sum = bias ? at.read(bias, 0) : Value(0);
    for_each_depthwise_tap<Size, Stride, pass>(
        at, from, source, [&](int i, int tap, Value value) { sums[i] += value * at.read(packed_filter, tap); });

    const int x = at.x * depthwise_strip;
    const Index pixel = to.pixel(Position{at.level, at.image, at.y, x});
    POMONA_UNROLL
    for (int i = 0; i < depthwise_strip; ++i) {
      if (x + i >= to.extents[at.level].width) continue;
      if (residual) sums[i] += at.read(residual, pixel + i);
      at.expect(destination, pixel + i);
      at.write(destination, pixel + i, activate(activation, sums[i]));
    }
  }
};

template <class T, class Real, int Size, int Stride>
struct SumDepthwiseFilterGradient {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = Size * Size;
  Shape shape;
  ConvGeometry geometry;
  const T* input;
  const T* output_gradient;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    using Value = typename At::Value;
    const int x = at.x * depthwise_strip;
    const Index pixel = geometry.output.pixel(Position{at.level, at.image, at.y, x});
    Value dy[depthwise_strip];
    POMONA_UNROLL
    for (int i = 0; i < depthwise_strip; ++i) {
      const bool inside = x + i < geometry.output.extents[at.level].width;
      if (inside) at.expect(output_gradient, pixel + i);
      dy[i] = inside ? at.read(output_gradient, pixel + i) : Value(0);
    }
    for_each_depthwise_tap<Size, Stride, ConvPass::forward>(
        at, geometry.input, input, [&](int i, int tap, Value value) { sums[tap] += value * dy[i]; });
  }
};

}  // namespace pomona::math
