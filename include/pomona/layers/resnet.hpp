// ResNet (He et al., 2016), with the stride on the 3x3 convolution and the tensor names of torchvision and timm.
#pragma once

#include <optional>
#include <vector>

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/norm.hpp"
#include "pomona/layers/stem.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/add.hpp"

namespace pomona {

/// The layers in turn, with a ReLU between each two.
template <class G>
Tensor<G> run_path(const std::vector<ConvNorm>& path, Tensor<G> x) {
  for (const ConvNorm& layer : path) x = &layer == &path.back() ? layer(x) : relu(layer(x));
  return x;
}

/// relu(path(x) + shortcut(x)). The path is 3x3, 3x3 or, in a bottleneck, 1x1, 3x3, 1x1.
class ResidualBlock {
 public:
  struct Options {
    int inputs, inner, outputs, stride;
    bool bottleneck;
  };

  ResidualBlock(const Scope& scope, const Options& block) : name_(scope.name()) {
    const auto path = block.bottleneck ? std::vector<ConvOptions>{{block.inputs, block.inner, 1},
                                                                  {block.inner, block.inner, 3, block.stride},
                                                                  {block.inner, block.outputs, 1}}
                                       : std::vector<ConvOptions>{{block.inputs, block.inner, 3, block.stride},
                                                                  {block.inner, block.outputs, 3}};
    for (std::size_t n = 1; n <= path.size(); ++n) {
      // The last gamma starts at zero, so that an untrained block passes its input through.
      path_.emplace_back(scope / text("conv", n), scope / text("bn", n), path[n - 1],
                         BatchNormOptions{.initial_gamma = n == path.size() ? 0.0 : 1.0});
    }
    if (block.stride != 1 || block.inputs != block.outputs) {
      projection_.emplace(scope / "downsample.0", scope / "downsample.1",
                          ConvOptions{block.inputs, block.outputs, 1, block.stride});
    }
  }

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    const Tensor<G> shortcut = projection_ ? (*projection_)(x) : x;
    return relu(run_path(path_, x) + shortcut).named(name_);
  }

 private:
  std::string name_;
  std::vector<ConvNorm> path_;
  std::optional<ConvNorm> projection_;
};

class ResNet {
 public:
  static std::string kind() { return "resnet"; }

  struct Config {
    int depth = 50;
    /// Of the stem. Published weights have 64.
    int width = 64;

    void fields(auto&& visit) {
      visit("depth", depth);
      visit("width", width);
    }
  };

  ResNet(const Scope& scope, const Config& config)
      : stem_(scope / "conv1", scope / "bn1", checked_width(scope, "width", config.width)) {
    const bool bottleneck = config.depth >= 50;
    const PerStage<int> blocks = blocks_per_stage(config.depth);
    int inputs = config.width;
    for (int stage = 0; stage < 4; ++stage) {
      const int inner = config.width << stage;
      channels_[stage] = bottleneck ? 4 * inner : inner;
      for (int block = 0; block < blocks[stage]; ++block) {
        const int stride = stage > 0 && block == 0 ? 2 : 1;
        stages_[stage].emplace_back(scope / text("layer", stage + 1) / block,
                                    ResidualBlock::Options{inputs, inner, channels_[stage], stride, bottleneck});
        inputs = channels_[stage];
      }
    }
  }

  template <class G>
  PerStage<Tensor<G>> operator()(Tensor<G> image) const {
    return run_stages(stages_, stem_(image));
  }

  PerStage<int> channels() const { return channels_; }

  /// Everything up to C2, which the paper's recipe freezes.
  static std::vector<std::string> early_layers() { return {"conv1", "bn1", "layer1"}; }

 private:
  static PerStage<int> blocks_per_stage(int depth) {
    if (depth == 18) return {2, 2, 2, 2};
    if (depth == 34 || depth == 50) return {3, 4, 6, 3};
    if (depth == 101) return {3, 4, 23, 3};
    fail("a ResNet's depth is 18, 34, 50 or 101, not ", depth);
  }

  Stem<math::ResNetStem> stem_;
  PerStage<std::vector<ResidualBlock>> stages_;
  PerStage<int> channels_{};
};

}  // namespace pomona
