// `quantize`.
#pragma once

#include "data.hpp"
#include "engine.hpp"

namespace cli {

struct QuantizeArguments {
  Path weights;
  DataArguments data;
  Path out;
};

/// `engine` scores the model as it was. The int8 model is calibrated and scored on the CPU.
Outcome quantize(const QuantizeArguments& arguments, const Engine& engine);

}  // namespace cli
