// The attention module of attention.hpp for inference, on a map that is joined from others and never stored. Its two
// 1x1 convolutions read the same pixels, since the mean commutes with the channel gate's. Back ends bring their own
// loops.
#pragma once

#include "pomona/math/bilinear.hpp"
#include "pomona/math/pooling.hpp"
#include "pomona/math/slab_layer.hpp"

namespace pomona::math {

inline constexpr int most_joined_maps = 5;
inline constexpr int most_joined_channels = 11 * slab_width;
inline constexpr int most_attended_channels = 256;

/// Pyramid pooling's branches: summary = relu(layer(the mean of x over each window)).
template <class T, class Real>
struct Summarize {
  struct Branch {
    PoolWindows windows;
    SlabLayer<T, Real> layer;
    T* summary;
  };

  Shape shape;
  const T* x;
  int count = 0;
  Branch branches[most_joined_maps - 1];
};

/// The runs of an image's pixels that are narrowed, and summed, together: short enough to make at least 128 in all.
struct JoinedRuns {
  static constexpr int most_pixels = 64;

  int pixels, per_image;

  static JoinedRuns of(const Shape& shape) {
    int length = most_pixels;
    while (length > 16 && shape.pixels() < Index{128} * length) length /= 2;
    return {length, static_cast<int>(divide_up(shape.extents[0].area(), Index{length}))};
  }
};

/// With x the parts resized and side by side, and at length one if `normalizes`: narrowed = relu(project(x)), and
/// logit_sums[image][run] = the sum of channel_gate(x). A CPU puts the whole image's in the first run.
template <class T, class Real>
struct NarrowJoined {
  struct Part {
    const T* map;
    int channels;
    Bilinear<Real> bilinear;
  };

  Shape shape;  ///< Of x.
  Part parts[most_joined_maps];
  bool normalizes;
  SlabLayer<T, Real> project, channel_gate;
  T* narrowed;
  Real* logit_sums;
};

/// Applies both gates, in place.
template <class T, class Real>
struct GateNarrowed {
  Shape shape;
  const Real* logit_sums;
  const Real* spatial_weight;
  T* narrowed;
};

}  // namespace pomona::math
