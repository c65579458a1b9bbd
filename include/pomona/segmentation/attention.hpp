// The channel and spatial attention module (CSAM) of Lin et al., 2022. It narrows a map, weighs its channels by the
// whole image's mean, and then weighs its pixels. It has no biases and no norms.
#pragma once

#include <optional>

#include "pomona/ops/attention_gates.hpp"
#include "pomona/ops/channel_gate.hpp"
#include "pomona/ops/fused_attention.hpp"
#include "pomona/segmentation/conv_block.hpp"

namespace pomona {

class Attention {
 public:
  /// Without its gates it only narrows, so the layers around it keep their widths.
  Attention(const Scope& scope, int inputs, int outputs, bool gated)
      : name_(scope.name()), project_(scope / "project", {inputs, outputs, 1, 1, uniform_by_fan_in(inputs)}) {
    if (!gated) return;
    channel_gate_.emplace(scope / "channel_gate", ConvOptions{inputs, outputs, 1, 1, uniform_by_fan_in(inputs)});
    spatial_gate_ = (scope / "spatial_gate").parameter("weight", {1, outputs, 1, 1}, uniform_by_fan_in(outputs));
  }

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return (*this)(Joined<G>{x, {{x}}});
  }

  template <class G>
  Tensor<G> operator()(const Joined<G>& x) const {
    Tensor<G> y = relu(project_(x));
    if (!channel_gate_) return y;
    y = attention_gates(name_, y, (*channel_gate_)(global_mean(x)), spatial_gate_);
    if constexpr (BlockFusingBackend<typename G::Backend>) {
      offer_attention(x, {project_.parameters(), channel_gate_->parameters(), spatial_gate_}, y);
    }
    return y;
  }

 private:
  std::string name_;
  Conv project_;
  std::optional<Conv> channel_gate_;
  ParameterId spatial_gate_{};
};

}  // namespace pomona
