// The feature pyramid (Lin et al., 2017): five maps of one width. It has no norms and no activations.
#pragma once

#include <vector>

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/ops/nearest.hpp"

namespace pomona {

class Fpn {
 public:
  static std::string kind() { return "fpn"; }

  enum class Levels {
    p6_from_p5,  ///< P3 to P7, as in ATSS.
    p6_from_c5,  ///< P3 to P7, as in RetinaNet.
    p2_to_p6,    ///< For two-stage detectors. P6 is every second pixel of P5.
  };

  struct Config {
    int width = 256;
    Levels levels = Levels::p6_from_p5;

    void fields(auto&& visit) {
      visit("width", width);
      visit("levels", levels);
    }
  };

  Fpn(const Scope& scope, PerStage<int> stage_channels, const Config& config)
      : width_(checked_width(scope, "width", config.width)),
        first_stage_(config.levels == Levels::p2_to_p6 ? 0 : 1),
        p6_from_c5_(config.levels == Levels::p6_from_c5) {
    require(config.levels == Levels::p6_from_p5 || p6_from_c5_ || first_stage_ == 0, scope.name(),
            ": there are no levels numbered ", static_cast<int>(config.levels));
    const auto add_output = [&](int inputs, int stride) {
      outputs_.emplace_back(scope / "fpn_convs" / outputs_.size() / "conv", xavier(inputs, 3, stride));
    };
    for (int stage = first_stage_; stage < 4; ++stage) {
      laterals_.emplace_back(scope / "lateral_convs" / laterals_.size() / "conv", xavier(stage_channels[stage], 1, 1));
      add_output(width_, 1);
    }
    if (first_stage_ == 0) return;
    add_output(p6_from_c5_ ? stage_channels[3] : width_, 2);
    add_output(width_, 2);
  }

  template <class G>
  std::vector<Tensor<G>> operator()(const PerStage<Tensor<G>>& stages) const {
    std::vector<Tensor<G>> maps;
    for (const Conv& lateral : laterals_) maps.push_back(lateral(stages[first_stage_ + maps.size()]));
    for (std::size_t i = maps.size() - 1; i > 0; --i) maps[i - 1] = upsample_add(maps[i - 1], maps[i]);
    for (std::size_t i = 0; i < maps.size(); ++i) maps[i] = outputs_[i](maps[i]);
    if (first_stage_ == 1) maps.push_back(outputs_[3](p6_from_c5_ ? stages[3] : maps.back()));
    maps.push_back(first_stage_ == 1 ? outputs_[4](maps.back()) : subsample(maps.back()));
    return maps;
  }

  PyramidLayout layout() const { return {width_, 4 << first_stage_}; }

 private:
  ConvOptions xavier(int inputs, int kernel, int stride) const {
    return {inputs,           width_, kernel, stride, init::xavier(inputs * kernel * kernel, width_ * kernel * kernel),
            init::constant(0)};
  }

  int width_;
  int first_stage_;
  bool p6_from_c5_;
  std::vector<Conv> laterals_, outputs_;
};

}  // namespace pomona
