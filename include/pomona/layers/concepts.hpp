// What the parts of a model offer one another. Besides what is checked here, each is callable on tensors of any graph:
// a backbone maps an image to its stages, and a neck maps those stages to the maps of a pyramid.
#pragma once

#include <array>
#include <concepts>
#include <string>
#include <vector>

#include "pomona/graph/parameters.hpp"
#include "pomona/graph/value.hpp"

namespace pomona {

/// One for each of a backbone's outputs, C2 to C5, whose strides are 4, 8, 16 and 32.
template <class T>
using PerStage = std::array<T, 4>;

/// Passes `x` through every block, and returns what leaves each stage.
template <class Block, class G>
PerStage<Tensor<G>> run_stages(const PerStage<std::vector<Block>>& stages, Tensor<G> x) {
  PerStage<Tensor<G>> outputs;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (const Block& block : stages[stage]) x = block(x);
    outputs[stage] = x;
  }
  return outputs;
}

/// What a neck gives: five maps of one width, each with twice the stride of the one before.
struct PyramidLayout {
  static constexpr int levels = 5;
  int width;
  int finest_stride;
};

/// A part is built from a Config, whose `fields(visit)` lists the values that a model file stores.
template <class Part>
concept Backbone = requires(const Part backbone, const Scope& scope, typename Part::Config config) {
  Part(scope, config);
  { Part::kind() } -> std::same_as<std::string>;
  { backbone.channels() } -> std::same_as<PerStage<int>>;
  { Part::early_layers() } -> std::same_as<std::vector<std::string>>;
};

template <class Part>
concept Neck = requires(const Part neck, const Scope& scope, PerStage<int> channels, typename Part::Config config) {
  Part(scope, channels, config);
  { Part::kind() } -> std::same_as<std::string>;
  { neck.layout() } -> std::same_as<PyramidLayout>;
};

/// Far above any published model, and low enough that sizes derived from it cannot overflow.
inline int checked_width(const Scope& scope, const char* what, int value) {
  require(value >= 1 && value <= 4096, scope.name(), ": ", what, " must be from 1 to 4096, not ", value);
  return value;
}

}  // namespace pomona
