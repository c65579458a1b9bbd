// The feature pyramid (Lin et al., 2017) of one-stage detectors: P3 to P5 from C3 to C5, then P6 and P7 from P5.
// It has no norms and no activations.
#pragma once

#include <vector>

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/ops/stack_levels.hpp"
#include "pomona/ops/upsample_add.hpp"

namespace pomona {

class Fpn {
 public:
  static constexpr const char* kind = "fpn";
  static constexpr int finest_stride = 8;
  static constexpr int levels = 5;

  struct Config {
    int width = 256;

    void fields(auto&& visit) { visit("width", width); }
  };

  Fpn(const Scope& scope, PerStage<int> stage_channels, const Config& config)
      : name_(scope.name()), width_(checked_width(scope, "width", config.width)) {
    for (int i = 0; i < merged_levels; ++i) {
      laterals_.emplace_back(scope / "lateral_convs" / i / "conv", xavier(stage_channels[i + 1], 1, 1));
    }
    for (int i = 0; i < levels; ++i) {
      outputs_.emplace_back(scope / "fpn_convs" / i / "conv", xavier(width_, 3, i < merged_levels ? 1 : 2));
    }
  }

  template <class G>
  Tensor<G> operator()(const PerStage<Tensor<G>>& stages) const {
    std::vector<Tensor<G>> maps(levels);
    for (int i = 0; i < merged_levels; ++i) maps[i] = laterals_[i](stages[i + 1]);
    for (int i = merged_levels - 2; i >= 0; --i) maps[i] = upsample_add(maps[i], maps[i + 1]);
    for (int i = 0; i < levels; ++i) maps[i] = outputs_[i](maps[i < merged_levels ? i : i - 1]);
    return stack_levels(name_, maps);
  }

  int channels() const { return width_; }

 private:
  static constexpr int merged_levels = 3;

  ConvOptions xavier(int inputs, int kernel, int stride) const {
    const double bound = std::sqrt(6.0 / (inputs + width_)) / kernel;
    return {inputs, width_, kernel, stride, init::uniform(bound), init::constant(0)};
  }

  std::string name_;
  int width_;
  std::vector<Conv> laterals_, outputs_;
};

}  // namespace pomona
