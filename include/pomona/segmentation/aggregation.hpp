// The feature aggregation module (FAM) of Lin et al., 2022. Coarse maps flow down into finer ones; all four then meet
// at the finest size, where L2 normalisation evens them out and attention narrows them to one.
#pragma once

#include "pomona/layers/concepts.hpp"
#include "pomona/ops/fused_enlarging.hpp"
#include "pomona/ops/l2_norm.hpp"
#include "pomona/ops/resize.hpp"
#include "pomona/segmentation/attention.hpp"

namespace pomona {

class Aggregation {
 public:
  struct Options {
    PerStage<int> inputs;
    int width;
    bool l2_norm, attention;
  };

  Aggregation(const Scope& scope, const Options& options)
      : name_(scope.name()), fuse_(scope / "fuse", stages * options.width, options.width, options.attention) {
    for (int i = 0; i < stages; ++i) {
      if (i > 0) narrow_.emplace_back(scope / "narrow" / (i - 1), options.inputs[i], options.inputs[i - 1], 1);
      smooth_.emplace_back(scope / "smooth" / i, options.inputs[i], options.width, 3);
    }
    if (options.l2_norm) gamma_ = scope.parameter("gamma", {Index{stages} * options.width}, init::constant(1));
  }

  template <class G>
  Tensor<G> operator()(std::vector<Tensor<G>> maps) const {
    for (int i = stages - 2; i >= 0; --i) maps[i] = merge(maps[i], maps[i + 1], narrow_[i]);
    for (int i = 0; i < stages; ++i) maps[i] = smooth_[i](maps[i]);
    const Tensor<G> joined = resize_concatenate(name_ + ".joined", maps);
    const Tensor<G> even = gamma_ ? l2_normalize(name_ + ".l2_norm", joined, *gamma_) : joined;
    return fuse_(Joined<G>{even, {.maps = {maps.begin(), maps.end()}, .gamma = gamma_}});
  }

 private:
  static constexpr int stages = 4;

  template <class G>
  static Tensor<G> merge(Tensor<G> fine, Tensor<G> coarse, const ConvBlock& narrow) {
    const Tensor<G> merged = resize_add(fine, narrow(coarse));
    if constexpr (FusingBackend<typename G::Backend>) offer_merge(fine, coarse, narrow.folded(), merged);
    return merged;
  }

  std::string name_;
  std::vector<ConvBlock> narrow_, smooth_;
  std::optional<ParameterId> gamma_;
  Attention fuse_;
};

}  // namespace pomona
