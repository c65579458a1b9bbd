// Pyramid pooling (Zhao et al., 2017): a map beside four summaries of itself, which doubles its channels.
#pragma once

#include <vector>

#include "pomona/ops/fused_attention.hpp"
#include "pomona/ops/pooling.hpp"
#include "pomona/ops/resize.hpp"
#include "pomona/segmentation/conv_block.hpp"

namespace pomona {

class PyramidPooling {
 public:
  static constexpr int bins[] = {1, 2, 3, 6};

  PyramidPooling(const Scope& scope, int channels) : name_(scope.name()) {
    for (std::size_t i = 0; i < std::size(bins); ++i) branches_.emplace_back(scope / i, channels, channels / 4, 1);
  }

  template <class G>
  Joined<G> operator()(Tensor<G> x) const {
    std::vector<Tensor<G>> parts{x};
    Join<typename G::Element> join{{x}};
    for (std::size_t i = 0; i < std::size(bins); ++i) {
      parts.push_back(branches_[i](adaptive_mean(x, bins[i])));
      join.summaries.push_back({bins[i], branches_[i].folded()});
    }
    return {resize_concatenate(name_, parts), join};
  }

 private:
  std::string name_;
  std::vector<ConvBlock> branches_;
};

}  // namespace pomona
