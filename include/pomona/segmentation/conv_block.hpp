// Convolution, batch norm and ReLU: the brick of every part of the segmenter's decoder.
#pragma once

#include "pomona/layers/norm.hpp"
#include "pomona/ops/activation.hpp"

namespace pomona {

/// PyTorch's default for a convolution.
inline Initializer uniform_by_fan_in(int fan_in) { return init::uniform(1 / std::sqrt(fan_in)); }

class ConvBlock {
 public:
  ConvBlock(const Scope& scope, int inputs, int outputs, int kernel)
      : layer_(scope / "conv", scope / "bn",
               {inputs, outputs, kernel, 1, uniform_by_fan_in(inputs * kernel * kernel)}) {}

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return relu(layer_(x));
  }

  FoldedConv folded() const { return layer_.folded(); }

 private:
  ConvNorm layer_;
};

}  // namespace pomona
