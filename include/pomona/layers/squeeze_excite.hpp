// Squeeze-and-excitation (Hu et al., 2018): each channel is weighed by a gate that the whole image's mean decides.
#pragma once

#include "pomona/layers/conv.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/channel_gate.hpp"

namespace pomona {

class SqueezeExcite {
 public:
  SqueezeExcite(const Scope& scope, int channels, int squeezed)
      : reduce_(scope / "conv_reduce", {.inputs = channels, .outputs = squeezed, .bias = init::constant(0)}),
        expand_(scope / "conv_expand", {.inputs = squeezed, .outputs = channels, .bias = init::constant(0)}) {}

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return gate_channels(x, activate(Activation::hard_sigmoid, expand_(relu(reduce_(global_mean(x))))));
  }

  const Conv& reduce() const { return reduce_; }
  const Conv& expand() const { return expand_; }

 private:
  Conv reduce_, expand_;
};

}  // namespace pomona
