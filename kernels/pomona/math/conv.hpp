// Dense convolution as its back ends receive it. Maps are NHWC and filters KRSC (output, row, column, input).
// Each back end brings its own loops for these three kernels, and chooses its own packed filter layout.
#pragma once

#include "pomona/core/shape.hpp"
#include "pomona/math/activation.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// A square, odd window padded by (kernel - 1) / 2, applied to every level of the input.
struct ConvGeometry {
  Shape input;
  Shape output;
  int kernel = 1;
  int stride = 1;

  POMONA_HD int padding() const { return (kernel - 1) / 2; }
  POMONA_HD int patch_size() const { return kernel * kernel * input.channels; }
};

enum class ConvPass { forward, input_gradient };

/// Along one axis, destination `origin + i * step` is the sum over t < taps of
/// source[i * stride + offset + t] * filter[first_tap + t * tap_step].
struct PhaseAxis {
  int origin, step;
  int stride, offset;
  int taps, first_tap, tap_step;

  POMONA_HD int places(int destination_side) const { return divide_up(destination_side - origin, step); }
};

/// A convolution pass seen from its destination, which makes the input gradient a forward convolution too. With stride
/// s it splits into s * s phases, one for each remainder of the pixel's row and column, so no tap multiplies a gap.
struct ConvGather {
  ConvGeometry geometry;
  ConvPass pass;

  POMONA_HD bool forward() const { return pass == ConvPass::forward; }
  POMONA_HD const Shape& source() const { return forward() ? geometry.input : geometry.output; }
  POMONA_HD const Shape& destination() const { return forward() ? geometry.output : geometry.input; }
  POMONA_HD int phases_per_axis() const { return forward() ? 1 : geometry.stride; }

  POMONA_HD PhaseAxis axis(int phase) const {
    const int stride = geometry.stride;
    if (forward()) return {0, 1, stride, -geometry.padding(), geometry.kernel, 0, 1};
    const int reach = phase + geometry.padding();
    const int taps = divide_up(geometry.kernel - reach % stride, stride);
    const int last_tap = reach % stride + (taps - 1) * stride;
    return {phase, stride, 1, (reach - last_tap) / stride, taps, last_tap, -stride};
  }
};

/// packed = weights * scale, in the back end's layout for one pass. It holds Backend::packed_filter_size(gather)
/// elements, and does not depend on the batch or the image size.
template <class T, class Real>
struct PackFilter {
  ConvGather gather;
  const Real* weights;
  const Real* scale;  ///< One for each output channel of the geometry, or null.
  T* packed;
};

/// The pixels that a convolution sums its results over, which are a tile's rows.
using ConvChunk = ChunkOf<128>;

/// A ResNet's projection: a 1x1 convolution of another map, whose products join the same sums.
template <class T>
struct Shortcut {
  ConvGeometry geometry;
  const T* source = nullptr;
  const T* packed_filter = nullptr;
};

/// What a convolution can also do on a back end with `heeds_conv_extras`. A null pointer leaves a part out.
template <class T, class Real>
struct ConvExtras {
  /// For a forward pass over one level.
  Shortcut<T> shortcut;
  /// For a forward pass over one level: a coarser map of the destination's channels, enlarged by nearest neighbour
  /// and added like a residual.
  const T* coarse = nullptr;
  Extent coarse_extent;
  /// Last of all, a result becomes 0 where this map, of the destination's shape, is not positive: ReLU's gradient.
  /// Not with `coarse`.
  const T* relu_output = nullptr;
  /// [ConvChunk][2][channel]: the sums of the results as stored, and of their squares. Not for a strided input
  /// gradient.
  Real* moments = nullptr;
  /// For splitting a sum between blocks, in the sizes of Backend::convolution_workspace().
  Real* partials = nullptr;
  int* arrivals = nullptr;  ///< Zeros, before and after.
};

struct ConvWorkspace {
  Index partials = 0;
  Index arrivals = 0;
};

/// destination = activate(source * filter + bias + residual). `bias` and `residual` may be null.
template <class T, class Real, class Out = T>
struct Convolve {
  ConvGather gather;
  const T* source;
  const T* packed_filter;
  const Real* bias;
  const Out* residual;
  Activation activation;
  Out* destination;
  ConvExtras<T, Real> extras;
};

/// The filter's gradient as Backend::filter_gradient_splits(geometry) partial sums, each a whole KRSC filter.
template <class T, class Real>
struct FilterGradient {
  ConvGeometry geometry;
  const T* input;
  const T* output_gradient;
  Real* partials;
};

}  // namespace pomona::math
