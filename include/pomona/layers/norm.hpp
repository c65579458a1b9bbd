// Normalisation layers.
#pragma once

#include "pomona/layers/conv.hpp"
#include "pomona/ops/folded_conv.hpp"
#include "pomona/ops/norm.hpp"

namespace pomona {

struct BatchNormOptions {
  double epsilon = 1e-5;
  double initial_gamma = 1;
};

class BatchNorm {
 public:
  BatchNorm(const Scope& scope, int channels, const BatchNormOptions& options = {})
      : name_(scope.name()),
        parameters_{scope.parameter("weight", {channels}, init::constant(options.initial_gamma)),
                    scope.parameter("bias", {channels}, init::constant(0)),
                    scope.parameter("running_mean", {channels}, init::constant(0), Role::statistic),
                    scope.parameter("running_var", {channels}, init::constant(1), Role::statistic), options.epsilon} {}

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return batch_norm(name_, x, parameters_);
  }

  const BatchNormParameters& parameters() const { return parameters_; }

 private:
  std::string name_;
  BatchNormParameters parameters_;
};

class GroupNorm {
 public:
  GroupNorm(const Scope& scope, int channels, int groups)
      : name_(scope.name()),
        groups_(groups),
        gamma_(scope.parameter("weight", {channels}, init::constant(1))),
        beta_(scope.parameter("bias", {channels}, init::constant(0))) {}

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return group_norm(name_, x, groups_, gamma_, beta_);
  }

 private:
  std::string name_;
  int groups_;
  ParameterId gamma_, beta_;
};

/// A convolution and its batch norm, each under the name that published weights give it.
class ConvNorm {
 public:
  ConvNorm(const Scope& conv, const Scope& norm, const ConvOptions& options, const BatchNormOptions& norm_options = {})
      : conv_(conv, options), norm_(norm, options.outputs, norm_options) {}

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    return norm_(conv_(x));
  }

  const Conv& conv() const { return conv_; }
  const BatchNorm& norm() const { return norm_; }
  FoldedConv folded() const { return {conv_.parameters(), norm_.parameters()}; }

 private:
  Conv conv_;
  BatchNorm norm_;
};

}  // namespace pomona
