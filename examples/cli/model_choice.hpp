// A model file, as the commands name and load it.
#pragma once

#include <optional>
#include "engine.hpp"
#include "outcome.hpp"

namespace cli {

/// A model file, and changes to its settings.
struct ModelArguments {
  Path weights;
  std::optional<int> size;
  std::optional<float> threshold;
  std::optional<int> tile;
};

AnyNet load_model(const ModelArguments& arguments);
void announce(const Engine& engine);

}  // namespace cli
