// Activation functions and their slopes. Slopes at the corners are PyTorch's.
#pragma once

#include "pomona/math/scalar.hpp"

namespace pomona {

enum class Activation { none, relu, hard_sigmoid, hard_swish };

namespace math {

template <class Value>
POMONA_HD Value sigmoid(Value z) {
  return Value(1) / (Value(1) + exp(-z));
}

template <class Value>
POMONA_HD Value hard_sigmoid(Value z) {
  return clamp(z + Value(3), Value(0), Value(6)) * Value(1.0 / 6);
}

template <class Value>
POMONA_HD Value activate(Activation activation, Value z) {
  if (activation == Activation::relu) return at_least(z, Value(0));
  if (activation == Activation::hard_swish) return z * hard_sigmoid(z);
  if (activation == Activation::hard_sigmoid) return hard_sigmoid(z);
  return z;
}

/// The gradient with respect to `z`, given the gradient `dy` with respect to activate(activation, z).
template <class Value>
POMONA_HD Value activation_gradient(Activation activation, Value z, Value dy) {
  const Value zero(0);
  if (activation == Activation::none) return dy;
  if (activation == Activation::relu) return select(z > zero, dy, zero);
  const bool swish = activation == Activation::hard_swish;
  const Value middle = swish ? dy * (z * Value(1.0 / 3) + Value(0.5)) : dy * Value(1.0 / 6);
  return select(z > Value(-3), select(z < Value(3), middle, swish ? dy : zero), zero);
}

}  // namespace math
}  // namespace pomona
