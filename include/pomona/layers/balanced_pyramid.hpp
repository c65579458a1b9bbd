// Libra R-CNN's balanced feature pyramid (Pang et al., 2019), on top of another neck. All levels are averaged at the
// middle one's size, refined by a non-local block, and added back to each.
#pragma once

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/ops/nearest.hpp"
#include "pomona/ops/pooling.hpp"
#include "pomona/ops/scale.hpp"
#include "pomona/ops/self_attention.hpp"

namespace pomona {

/// Wang et al., 2018. The last convolution starts at zero, so the block starts by changing nothing.
class NonLocal {
 public:
  NonLocal(const Scope& scope, int width)
      : name_(scope.name()),
        theta_(scope / "theta.conv", pointwise(width, 0.01)),
        phi_(scope / "phi.conv", pointwise(width, 0.01)),
        g_(scope / "g.conv", pointwise(width, 0.01)),
        out_(scope / "conv_out.conv", pointwise(width, 0)) {}

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    const Tensor<G> queries = theta_(x);
    const RealTensor<G> keys = phi_.precisely(x);
    return out_(self_attention(name_, queries, keys, g_.precisely(x))) + x;
  }

 private:
  static ConvOptions pointwise(int width, double deviation) {
    return {.inputs = width, .outputs = width, .weight = init::normal(deviation), .bias = init::constant(0)};
  }

  std::string name_;
  Conv theta_, phi_, g_, out_;
};

template <Neck Inner>
class Balanced {
 public:
  using Config = typename Inner::Config;

  static std::string kind() { return "balanced-" + Inner::kind(); }

  Balanced(const Scope& scope, PerStage<int> stage_channels, const Config& config)
      : inner_(scope / 0, stage_channels, config), refine_(scope / "1.refine", inner_.layout().width) {}

  template <class G>
  std::vector<Tensor<G>> operator()(const PerStage<Tensor<G>>& stages) const {
    std::vector<Tensor<G>> maps = inner_(stages);
    const Extent middle = maps[2].shape.extents[0];
    Tensor<G> sum = maps[2];
    for (const int finer : {0, 1}) sum = sum + adaptive_max(maps[finer], middle);
    for (const int coarser : {3, 4}) sum = upsample_add(sum, maps[coarser]);
    const Tensor<G> refined = refine_(sum * 0.2);
    for (const int level : {0, 1, 2}) maps[level] = upsample_add(maps[level], refined);
    for (const int level : {3, 4}) maps[level] = maps[level] + adaptive_max(refined, maps[level].shape.extents[0]);
    return maps;
  }

  PyramidLayout layout() const { return inner_.layout(); }

 private:
  Inner inner_;
  NonLocal refine_;
};

}  // namespace pomona
