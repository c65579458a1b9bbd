// A backbone's first layers: a convolution of stride 2, its batch norm, an activation and perhaps a max-pool.
#pragma once

#include "pomona/layers/norm.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/pooling.hpp"
#include "pomona/ops/stem.hpp"

namespace pomona {

/// `Design` is one of those in math/stem.hpp. Only a stem of the design's own width is fused.
template <class Design>
class Stem {
 public:
  Stem(const Scope& conv, const Scope& norm, int width = Design::outputs, const BatchNormOptions& norm_options = {})
      : layer_(conv, norm, {3, width, Design::kernel, 2}, norm_options) {}

  template <class G>
  Tensor<G> operator()(Tensor<G> image) const {
    Tensor<G> y = activate(Design::activation, layer_(image));
    if constexpr (Design::pooled) y = max_pool(y);
    if constexpr (FusingBackend<typename G::Backend>) {
      offer_stem<Design>(image, layer_.conv().parameters().weight, layer_.norm().parameters(), y);
    }
    return y;
  }

 private:
  ConvNorm layer_;
};

}  // namespace pomona
