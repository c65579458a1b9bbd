// The options of `eval`, `detect` and `segment`.
#pragma once

#include "../evaluate.hpp"
#include "../predict.hpp"
#include "data.hpp"

namespace cli {

inline void add_size(CLI::App& parser, ModelArguments& model) {
  parser.add_option("--size", model.size, "Scale photos, or their tiles, to this short side instead of the model's")
      ->check(side_range);
}

inline void add_photos(CLI::App& parser, PhotoArguments& arguments) {
  parser.add_option("PATH", arguments.photos, "Photos, or folders of them")->required();
  parser.add_option("--out", arguments.out, "The folder for the results")->required();
  parser.add_flag("--no-pictures", arguments.no_pictures, "Do not draw the results on the photos");
}

inline void add_model_file(CLI::App& parser, ModelArguments& model) {
  parser.add_option("--weights", model.weights, "A model file (default: the bundled apple model)");
  add_size(parser, model);
  parser.add_option("--tile", model.tile, "Cut photos into tiles of this many pixels, or with 0 take them whole")
      ->check(side_range | CLI::IsMember({0}));
  parser.add_option("--threshold", model.threshold, "Count from this score on, instead of the model's")
      ->check(CLI::Range(0.0, 1.0));
}

inline void add_eval(Program& program) {
  auto& arguments = program.arguments<EvalArguments>();
  CLI::App& parser = program.command("eval", "Score a model on labelled photos",
                                     [&] { return evaluate(arguments, *program.engine()); });
  add_data(parser, arguments.data);
  add_model_file(parser, arguments.model);
  add_precision(parser, program);
  parser.add_option("--out", arguments.out,
                    "A folder for detections.json, as COCO results, or a segmenter's scores.json");
  CLI::Option* corruption =
      parser.add_option("--corruption", arguments.corruption, "Corrupt each photo first, as `corrupt` does");
  parser.add_option("--severity", arguments.severity, "The corruption's, from 1 to 5")->needs(corruption);
  parser.add_option("--seed", arguments.seed, "Decides a random corruption")->needs(corruption);
  parser.add_option("--frost-texture", arguments.frost_textures, "Photos of frost, instead of a drawn texture")
      ->needs(corruption);
}

inline void add_detect(Program& program) {
  auto& arguments = program.arguments<PhotoArguments>();
  CLI::App& parser = program.command("detect", "Find and count objects in photos",
                                     [&] { return detect(arguments, *program.engine()); });
  add_photos(parser, arguments);
  add_model_file(parser, arguments.model);
  add_precision(parser, program);
  parser.add_option("--export", arguments.exports, "Also write the results as labels, to correct by hand")
      ->check(CLI::IsMember({"via", "labelme"}))
      ->delimiter(',')
      ->allow_extra_args(false);
  parser.add_flag("--points", arguments.as_points, "Export centre points instead of boxes")->needs("--export");
}

inline void add_segment(Program& program) {
  auto& arguments = program.arguments<PhotoArguments>();
  CLI::App& parser = program.command("segment", "Give every pixel of photos a class",
                                     [&] { return segment(arguments, *program.engine()); });
  add_photos(parser, arguments);
  parser.add_option("--weights", arguments.model.weights, "A segmenter's model file")->required();
  add_size(parser, arguments.model);
  add_precision(parser, program);
}

}  // namespace cli
