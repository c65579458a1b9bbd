// A 1x1 convolution as fused kernels receive it. It has room for inputs and outputs padded to whole slabs of 32, and
// each back end chooses the order of the weights.
#pragma once

#include "pomona/core/portable.hpp"

namespace pomona::math {

inline constexpr int slab_width = 32;

/// Fused kernels move channels eight at a time, so every map that they touch has a multiple of eight.
constexpr bool fusable_width(int channels) { return channels % 8 == 0; }

template <class T, class Real>
struct SlabLayer {
  int inputs = 0;
  int outputs = 0;
  const T* weights = nullptr;  ///< Null for a layer that is left out.
  const Real* bias = nullptr;  ///< It can be read up to a multiple of four, as every parameter can.

  POMONA_HD int input_slabs() const { return slabs(inputs); }
  POMONA_HD int output_slabs() const { return slabs(outputs); }
  Index packed_size() const { return Index{input_slabs()} * output_slabs() * slab_width * slab_width; }

 private:
  POMONA_HD static int slabs(unsigned channels) { return static_cast<int>(divide_up<unsigned>(channels, slab_width)); }
};

/// From [output][input] weights. Either scale may be null.
template <class T, class Real>
struct PackSlabs {
  SlabLayer<T, Real> layer;
  const Real* weights;
  const Real* output_scale;
  const Real* input_scale;
  T* packed;
};

}  // namespace pomona::math
