// MobileNetV3's block: expand, filter each channel, weigh the channels, project, and add the input if it fits.
#pragma once

#include <optional>

#include "pomona/layers/norm.hpp"
#include "pomona/layers/squeeze_excite.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/add.hpp"
#include "pomona/ops/fused_block.hpp"

namespace pomona {

class InvertedResidual {
 public:
  struct Options {
    int kernel, expanded, outputs;
    int squeezed;  ///< 0 for no squeeze-and-excitation.
    Activation activation;
    int stride;
  };

  /// The names are timm's, which shift when there is nothing to expand.
  InvertedResidual(const Scope& scope, int inputs, const Options& block, const BatchNormOptions& norm)
      : name_(scope.name()),
        activation_(block.activation),
        adds_input_(block.stride == 1 && inputs == block.outputs),
        depthwise_(scope / "conv_dw", {block.expanded, block.kernel, block.stride}),
        depthwise_norm_(scope / (block.expanded == inputs ? "bn1" : "bn2"), block.expanded, norm),
        project_(scope / (block.expanded == inputs ? "conv_pw" : "conv_pwl"),
                 scope / (block.expanded == inputs ? "bn2" : "bn3"), {block.expanded, block.outputs}, norm) {
    if (block.expanded != inputs)
      expand_.emplace(scope / "conv_pw", scope / "bn1", ConvOptions{inputs, block.expanded}, norm);
    if (block.squeezed > 0) attention_.emplace(scope / "se", block.expanded, block.squeezed);
  }

  template <class G>
  Tensor<G> operator()(Tensor<G> input) const {
    Tensor<G> x = expand_ ? activate(activation_, (*expand_)(input)) : input;
    x = activate(activation_, depthwise_norm_(depthwise_(x)));
    x = project_(attention_ ? (*attention_)(x) : x);
    x = (adds_input_ ? x + input : x).named(name_);
    if constexpr (BlockFusingBackend<typename G::Backend>) offer_block(input, folded(), x);
    return x;
  }

 private:
  BlockParameters folded() const {
    BlockParameters block{.depthwise = {depthwise_.parameters(), depthwise_norm_.parameters()},
                          .project = project_.folded(),
                          .activation = activation_,
                          .adds_input = adds_input_};
    if (expand_) block.expand = expand_->folded();
    if (attention_) block.gate = {{attention_->reduce().parameters()}, {attention_->expand().parameters()}};
    return block;
  }

  std::string name_;
  Activation activation_;
  bool adds_input_;
  std::optional<ConvNorm> expand_;
  DepthwiseConv depthwise_;
  BatchNorm depthwise_norm_;
  std::optional<SqueezeExcite> attention_;
  ConvNorm project_;
};

}  // namespace pomona
