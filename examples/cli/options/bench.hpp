// The options of `bench`.
#pragma once

#include "../bench.hpp"
#include "program.hpp"

namespace cli {

inline void add_bench(Program& program) {
  auto& arguments = program.arguments<BenchArguments>();
  auto& mode = program.arguments<std::string>();
  Workload& workload = arguments.workload;
  CLI::App& parser = program.command("bench", "Time a model on random pixels", [&] {
    arguments.workload.training = mode == "train";
    return bench(arguments, *program.engine());
  });
  parser.add_option("MODE", mode, "What to time")->required()->check(CLI::IsMember({"train", "infer"}));
  add_model_name(parser, arguments.model, model_names());
  parser.add_option("--batch", workload.batch, "Images at once")->check(batch_range)->capture_default_str();
  parser.add_option("--size", arguments.size, "The side, or HEIGHTxWIDTH (default: 800, or 480x640 for a segmenter)")
      ->delimiter('x')
      ->expected(1, 2)
      ->check(side_range);
  parser.add_option("--classes", arguments.classes, "The number of classes (default: 1, or 3 for a segmenter)");
  add_precision(parser, program);
  parser.add_option("--repeats", workload.repeats, "Timed runs")->check(CLI::Range(1, 1'000'000));
  parser.add_flag("--live-norm", workload.live_norm, "Train every layer, with batch statistics");
  auto* layers = parser.add_flag("--layers", workload.layers, "Add each layer's time beside its floor");
  parser.add_flag("--plan", workload.plan_only, "Give launches and memory without running")->excludes(layers);
}

}  // namespace cli
