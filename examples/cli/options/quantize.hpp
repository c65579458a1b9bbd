// The options of `quantize`.
#pragma once

#include "../quantize.hpp"
#include "data.hpp"

namespace cli {

inline void add_quantize(Program& program) {
  auto& arguments = program.arguments<QuantizeArguments>();
  CLI::App& parser = program.command("quantize", "Make an int8 model, and score it before and after",
                                     [&] { return quantize(arguments, *program.engine()); });
  parser.add_option("--weights", arguments.weights, "A model file")->required();
  add_data(parser, arguments.data);
  parser.add_option("--out", arguments.out, "The int8 model file")->required();
}

}  // namespace cli
