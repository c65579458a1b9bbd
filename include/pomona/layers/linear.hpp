// A fully connected layer, applied to each pixel.
#pragma once

#include "pomona/layers/conv.hpp"

namespace pomona {

class Linear : public Conv {
 public:
  struct Options {
    int inputs, outputs;
    Initializer weight;
    /// For a flattened map, how many pixels it had. Files order such inputs by channel first, and we by pixel.
    int flattened_pixels = 1;
  };

  Linear(const Scope& scope, const Options& options) : Conv(scope.name(), declare(scope, options)) {}

 private:
  static ConvParameters declare(const Scope& scope, const Options& options) {
    const ParameterId weight = scope.parameter("weight", {options.outputs, options.inputs}, options.weight);
    scope[weight].flattened_pixels = options.flattened_pixels;
    return {weight, scope.parameter("bias", {options.outputs}, init::constant(0))};
  }
};

}  // namespace pomona
