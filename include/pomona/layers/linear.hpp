// A fully connected layer, applied to each pixel.
#pragma once

#include "pomona/ops/conv.hpp"

namespace pomona {

class Linear {
 public:
  struct Options {
    int inputs, outputs;
    Initializer weight;
    /// For a flattened map, how many pixels it had. Files order such inputs by channel first, and we by pixel.
    int flattened_pixels = 1;
  };

  Linear(const Scope& scope, const Options& options)
      : name_(scope.name()),
        parameters_{scope.parameter("weight", {options.outputs, options.inputs}, options.weight),
                    scope.parameter("bias", {options.outputs}, init::constant(0))} {
    scope[parameters_.weight].flattened_pixels = options.flattened_pixels;
  }

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return conv<typename G::Element>(name_, x, parameters_);
  }

  template <class G>
  RealTensor<G> precisely(Tensor<G> x) const {
    return conv<typename G::Real>(name_, x, parameters_);
  }

 private:
  std::string name_;
  ConvParameters parameters_;
};

}  // namespace pomona
