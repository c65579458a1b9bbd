// Convolution layers.
#pragma once

#include <cmath>

#include "pomona/ops/conv.hpp"

namespace pomona {

struct ConvOptions {
  int inputs;
  int outputs;
  int kernel = 1;
  int stride = 1;
  /// Empty for He's normal distribution by fan-out, as in torchvision's backbones.
  Initializer weight;
  /// Empty for no bias.
  Initializer bias;
};

class Conv {
 public:
  Conv(const Scope& scope, const ConvOptions& options) : name_(scope.name()) {
    const double fan_out = static_cast<double>(options.outputs) * options.kernel * options.kernel;
    parameters_.weight = scope.parameter("weight", {options.outputs, options.inputs, options.kernel, options.kernel},
                                         options.weight ? options.weight : init::normal(std::sqrt(2 / fan_out)));
    if (options.bias) parameters_.bias = scope.parameter("bias", {options.outputs}, options.bias);
    parameters_.stride = options.stride;
  }

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return conv<typename G::Element>(name_, x, parameters_);
  }

  /// For a network's outputs, which stay in full precision on every back end.
  template <class G>
  RealTensor<G> precisely(Tensor<G> x) const {
    return conv<typename G::Real>(name_, x, parameters_);
  }

  const ConvParameters& parameters() const { return parameters_; }

 protected:
  Conv(std::string name, const ConvParameters& parameters) : name_(std::move(name)), parameters_(parameters) {}

 private:
  std::string name_;
  ConvParameters parameters_{};
};

class DepthwiseConv {
 public:
  struct Options {
    int channels;
    int kernel = 3;
    int stride = 1;
  };

  DepthwiseConv(const Scope& scope, const Options& options)
      : name_(scope.name()),
        parameters_{.weight = scope.parameter("weight", {options.channels, 1, options.kernel, options.kernel},
                                              init::normal(std::sqrt(2.0 / options.channels) / options.kernel)),
                    .stride = options.stride} {}

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return depthwise_conv(name_, x, parameters_);
  }

  const ConvParameters& parameters() const { return parameters_; }

 private:
  std::string name_;
  ConvParameters parameters_;
};

}  // namespace pomona
