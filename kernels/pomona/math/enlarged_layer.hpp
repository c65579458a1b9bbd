// A 1x1 convolution of a coarse map, resized bilinearly and used at once, so that neither result reaches memory. Back
// ends bring their own loops.
#pragma once

#include <cstdint>

#include "pomona/math/bilinear.hpp"
#include "pomona/math/slab_layer.hpp"

namespace pomona::math {

template <class T, class Real>
struct EnlargedLayer {
  int batch;
  const T* coarse;
  SlabLayer<T, Real> layer;
  Bilinear<Real> bilinear;
};

/// y = fine + resize(relu(layer(coarse)))
template <class T, class Real>
struct MergeEnlarged {
  EnlargedLayer<T, Real> source;
  const T* fine;
  T* y;
};

/// labels = the first largest of resize(layer(coarse))
template <class T, class Real>
struct ClassifyEnlarged {
  static constexpr int most_classes = slab_width;

  EnlargedLayer<T, Real> source;
  std::uint8_t* labels;
};

}  // namespace pomona::math
