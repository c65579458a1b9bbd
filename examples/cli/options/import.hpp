// The options of `import`.
#pragma once

#include "../import.hpp"
#include "program.hpp"

namespace cli {

inline void add_import(Program& program) {
  auto& arguments = program.arguments<ImportArguments>();
  CLI::App& parser = program.command("import", "Make a model file from mmdetection's weights",
                                     [&] { return import_weights(arguments); });
  add_model_name(parser, arguments.model, detector_names());
  parser.add_option("FILE", arguments.file, "A state dict in safetensors form")->required();
  parser.add_option("--out", arguments.out, "The model file to write")->required();
  add_classes(parser, arguments.classes, "The class names in order, with commas between");
}

}  // namespace cli
