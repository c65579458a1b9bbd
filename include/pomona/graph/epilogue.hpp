// The work that an op can finish on its result before storing it:
//     output = activation(stored_norm(result) + residual + enlarged(coarse))
// Each part is also an op of its own, which fusion removes by adding it to its producer's epilogue.
#pragma once

#include <optional>

#include "pomona/graph/parameters.hpp"
#include "pomona/graph/value.hpp"
#include "pomona/math/activation.hpp"

namespace pomona {

struct BatchNormParameters {
  ParameterId gamma, beta, mean, variance;
  double epsilon;
};

template <class T>
struct Epilogue {
  Value<T> output;
  std::optional<BatchNormParameters> norm;
  std::optional<Value<T>> residual;
  Activation activation = Activation::none;
  std::optional<Value<T>> coarse;

  /// Whether `next`, which has one part, comes after every part of this in the formula.
  bool can_append(const Epilogue& next) const {
    if (activation != Activation::none) return false;
    if (next.norm) return !norm && !residual && !coarse;
    return !(next.residual && residual) && !(next.coarse && coarse);
  }

  void append(const Epilogue& next) {
    output = next.output;
    if (next.norm) norm = next.norm;
    if (next.residual) residual = next.residual;
    if (next.coarse) coarse = next.coarse;
    activation = next.activation;
  }
};

}  // namespace pomona
