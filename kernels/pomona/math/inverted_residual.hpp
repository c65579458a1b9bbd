// An inverted residual block with stored norms, as kernels whose expanded map never reaches memory. A narrow block with
// no gate is one WholeBlock. Any other is cut where squeeze-and-excitation needs the whole image: FilterAndSqueeze,
// Excite if it has a gate, and GatedProjection. Back ends bring their own loops. Sums and logits have room for
// a GPU's parts; a CPU puts the whole in the first, and leaves the rest unused.
#pragma once

#include "pomona/math/conv.hpp"
#include "pomona/math/slab_layer.hpp"

namespace pomona::math {

/// The outputs of a depthwise convolution that are made, and summed, together.
struct DepthwiseTiles {
  static constexpr int height = 16;
  static constexpr int width = 8;

  POMONA_HD static int per_image(Extent map) { return divide_up(map.height, height) * divide_up(map.width, width); }
};

/// activate(depthwise(activate(expand(x)))), on one level.
template <class T, class Real>
struct ExpandAndFilter {
  const T* x;
  SlabLayer<T, Real> expand;
  ConvGeometry depthwise;
  const Real* taps;  ///< [tap][channel]
  const Real* bias;
  Activation activation;
};

/// y = layer(source) + residual, which may be null.
template <class T, class Real>
struct Projection {
  SlabLayer<T, Real> layer;
  const T* residual;
  T* y;
};

template <class T, class Real>
struct WholeBlock {
  /// Wider ones work on maps so small that they need a cut to fill a GPU.
  static bool supports(int kernel, int outputs) { return kernel == 3 && outputs <= slab_width; }

  ExpandAndFilter<T, Real> source;
  Projection<T, Real> projection;
};

template <class T, class Real>
struct FilterAndSqueeze {
  ExpandAndFilter<T, Real> source;
  T* filtered;
  Real* sums;  ///< [image][tile][channel], or null.
};

/// The gate's logits, as one term for each slab of hidden units, which lets the slabs be worked on apart.
template <class T, class Real>
struct Excite {
  static constexpr int most_channels = 1024;

  Shape filtered;
  const Real* sums;
  SlabLayer<T, Real> reduce, expand;
  Real* logits;  ///< [image][term][channel]
};

/// The projection of filtered * hard_sigmoid(the total of the logits), or of `filtered` itself if there are no terms.
template <class T, class Real>
struct GatedProjection {
  Shape shape;
  const T* filtered;
  int terms;
  const Real* logits;
  Projection<T, Real> projection;
};

}  // namespace pomona::math
