// The options of `explain`.
#pragma once

#include "../explain.hpp"
#include "predict.hpp"

namespace cli {

inline void add_explain(Program& program) {
  auto& arguments = program.arguments<ExplainArguments>();
  CLI::App& parser = program.command("explain", "Write a page that shows a model's internals on one photo",
                                     [&] { return explain_model(arguments, program.on_cuda()); });
  add_data(parser, arguments.data);
  add_model_file(parser, arguments.model);
  parser.add_option("--image", arguments.image, "Which of the data's photos (default: the first with labels)");
  parser.add_option("--out", arguments.out, "The folder for index.html")->required();
}

}  // namespace cli
