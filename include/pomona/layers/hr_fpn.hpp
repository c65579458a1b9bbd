// HRNetV2p's neck (Sun et al., 2019): all stages are joined at the finest size, and the pyramid is pooled from that.
#pragma once

#include <numeric>

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/ops/pooling.hpp"
#include "pomona/ops/resize.hpp"

namespace pomona {

class HrFpn {
 public:
  static std::string kind() { return "hrfpn"; }

  struct Config {
    int width = 256;

    void fields(auto&& visit) { visit("width", width); }
  };

  HrFpn(const Scope& scope, PerStage<int> stage_channels, const Config& config)
      : name_(scope.name()),
        width_(checked_width(scope, "width", config.width)),
        reduce_(scope / "reduction_conv.conv", {.inputs = std::reduce(stage_channels.begin(), stage_channels.end()),
                                                .outputs = width_,
                                                .bias = init::constant(0)}) {
    const ConvOptions smooth{width_, width_, 3, 1, init::uniform(std::sqrt(3.0 / (9 * width_))), init::constant(0)};
    for (int level = 0; level < PyramidLayout::levels; ++level)
      outputs_.emplace_back(scope / "fpn_convs" / level / "conv", smooth);
  }

  template <class G>
  std::vector<Tensor<G>> operator()(const PerStage<Tensor<G>>& stages) const {
    const Tensor<G> joined = reduce_(resize_concatenate<G>(name_ + ".joined", {stages.begin(), stages.end()}));
    std::vector<Tensor<G>> maps;
    for (const Conv& output : outputs_)
      maps.push_back(output(maps.empty() ? joined : mean_pool(joined, 1 << maps.size())));
    return maps;
  }

  PyramidLayout layout() const { return {width_, 4}; }

 private:
  std::string name_;
  int width_;
  Conv reduce_;
  std::vector<Conv> outputs_;
};

}  // namespace pomona
