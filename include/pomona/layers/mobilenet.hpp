// MobileNetV3 (Howard et al., 2019) without its closing 1x1 convolution, under timm's tensor names.
#pragma once

#include <vector>

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/inverted_residual.hpp"
#include "pomona/layers/stem.hpp"

namespace pomona {

class MobileNetV3 {
 public:
  static std::string kind() { return "mobilenetv3"; }

  struct Config {
    bool large = false;
    /// timm's weights were trained with 1e-5 and torchvision's with 1e-3.
    double norm_epsilon = 1e-5;

    void fields(auto&& visit) {
      visit("large", large);
      visit("norm_epsilon", norm_epsilon);
    }
  };

  struct BlockSpec {
    const char* name;
    InvertedResidual::Options options;
  };

  static constexpr int stem_width = math::MobileNetStem::outputs;

  /// Each row: window, expanded width, outputs, squeezed width, activation, stride.
  static std::vector<BlockSpec> blocks(const Config& config) {
    constexpr Activation re = Activation::relu;
    constexpr Activation hs = Activation::hard_swish;
    // clang-format off
    if (config.large) return {
        {"0.0", {3,  16,  16,   0, re, 1}},
        {"1.0", {3,  64,  24,   0, re, 2}}, {"1.1", {3,  72,  24,   0, re, 1}},
        {"2.0", {5,  72,  40,  24, re, 2}}, {"2.1", {5, 120,  40,  32, re, 1}}, {"2.2", {5, 120,  40,  32, re, 1}},
        {"3.0", {3, 240,  80,   0, hs, 2}}, {"3.1", {3, 200,  80,   0, hs, 1}}, {"3.2", {3, 184,  80,   0, hs, 1}},
        {"3.3", {3, 184,  80,   0, hs, 1}}, {"4.0", {3, 480, 112, 120, hs, 1}}, {"4.1", {3, 672, 112, 168, hs, 1}},
        {"5.0", {5, 672, 160, 168, hs, 2}}, {"5.1", {5, 960, 160, 240, hs, 1}}, {"5.2", {5, 960, 160, 240, hs, 1}}};
    return {
        {"0.0", {3,  16,  16,   8, re, 2}},
        {"1.0", {3,  72,  24,   0, re, 2}}, {"1.1", {3,  88,  24,   0, re, 1}},
        {"2.0", {5,  96,  40,  24, hs, 2}}, {"2.1", {5, 240,  40,  64, hs, 1}}, {"2.2", {5, 240,  40,  64, hs, 1}},
        {"3.0", {5, 120,  48,  32, hs, 1}}, {"3.1", {5, 144,  48,  40, hs, 1}},
        {"4.0", {5, 288,  96,  72, hs, 2}}, {"4.1", {5, 576,  96, 144, hs, 1}}, {"4.2", {5, 576,  96, 144, hs, 1}}};
    // clang-format on
  }

  MobileNetV3(const Scope& scope, const Config& config)
      : stem_(scope / "conv_stem", scope / "bn1", stem_width, {config.norm_epsilon}) {
    require(config.norm_epsilon > 0, scope.name(), ": norm_epsilon must be positive");
    int inputs = stem_width;
    int halvings = 0;
    for (const auto& [name, options] : blocks(config)) {
      halvings += options.stride == 2 ? 1 : 0;
      const int stage = std::max(halvings - 1, 0);
      stages_[stage].emplace_back(scope / "blocks" / name, inputs, options, BatchNormOptions{config.norm_epsilon});
      channels_[stage] = inputs = options.outputs;
    }
  }

  template <class G>
  PerStage<Tensor<G>> operator()(Tensor<G> image) const {
    return run_stages(stages_, stem_(image));
  }

  PerStage<int> channels() const { return channels_; }

  static std::vector<std::string> early_layers() { return {"conv_stem", "bn1", "blocks.0"}; }

 private:
  Stem<math::MobileNetStem> stem_;
  PerStage<std::vector<InvertedResidual>> stages_;
  PerStage<int> channels_{};
};

}  // namespace pomona
