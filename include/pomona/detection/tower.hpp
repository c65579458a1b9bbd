// The convolutions of a dense head, with the small starting weights that such heads need.
#pragma once

#include <vector>

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/norm.hpp"
#include "pomona/ops/activation.hpp"

namespace pomona {

inline ConvOptions head_conv(int inputs, int outputs, Initializer bias = init::constant(0), int kernel = 3) {
  return {
      .inputs = inputs, .outputs = outputs, .kernel = kernel, .weight = init::normal(0.01), .bias = std::move(bias)};
}

/// Every class starts at a probability of 1%, so that the background does not swamp the first steps.
inline Initializer rare_class_bias() { return init::constant(-std::log(99.0)); }

/// Convolution, group norm and ReLU, several times over. With no groups, a bias stands in for the norm.
class Tower {
 public:
  Tower(const Scope& scope, int width, int depth, int groups = 0) {
    for (int i = 0; i < checked_width(scope, "depth", depth); ++i) {
      convs_.emplace_back(scope / i / "conv", groups > 0 ? head_conv(width, width, {}) : head_conv(width, width));
      if (groups > 0) norms_.emplace_back(scope / i / "gn", width, groups);
    }
  }

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    for (std::size_t i = 0; i < convs_.size(); ++i) x = relu(norms_.empty() ? convs_[i](x) : norms_[i](convs_[i](x)));
    return x;
  }

 private:
  std::vector<Conv> convs_;
  std::vector<GroupNorm> norms_;
};

}  // namespace pomona
