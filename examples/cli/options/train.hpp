// The options of `demo` and `train`.
#pragma once

#include "../job.hpp"
#include "../train.hpp"
#include "data.hpp"

namespace cli {

inline void add_demo(Program& program) {
  auto& out = program.arguments<Path>() = "out/demo";
  program
      .command("demo", "Draw an orchard, train on it and count its apples",
               [&] { return demo(out, *program.engine()); })
      .add_option("--out", out, "The folder for the results")
      ->capture_default_str();
}

inline void add_train(Program& program) {
  auto& arguments = program.arguments<TrainArguments>();
  CLI::App& parser = program.command("train", "Train a detector or a segmenter", [&] {
    const Job job(program.on_cuda());
    program.silent = job.processes().rank > 0;
    return train(arguments, *program.engine(), job.processes());
  });
  add_model_name(parser, arguments.model, model_names());
  add_data(parser, arguments.data);
  parser.add_option("--out", arguments.out, "The folder for the model, its checkpoint, its log and its report")
      ->required();
  parser
      .add_option("--val", arguments.validation,
                  "Labels to score the model on, during and after the run, and to set its count threshold")
      ->excludes("--paper-split");
  add_classes(parser, arguments.data.classes, "The names of a mask's indices, background first, with commas between");
  parser.add_option("--recipe", arguments.recipe, "What the other settings start from")
      ->check(CLI::IsMember({"default", "plain", "paper"}));
  parser.add_option("--pretrained", arguments.pretrained, "A timm or torchvision backbone, as a safetensors file");
  add_precision(parser, program, {"fp32", "bf16"});
  parser.add_option("--steps", arguments.steps, "Training steps")->check(CLI::Range(1, 10'000'000));
  parser.add_option("--batch", arguments.batch, "Photos a step, for each process")->check(batch_range);
  parser.add_option("--size", arguments.size, "Scale photos to this short side")->check(side_range);
  parser.add_option("--tile", arguments.tile, "Train on crops with no side longer than this")->check(side_range);
  parser.add_option("--lr", arguments.learning_rate, "The peak learning rate")->check(CLI::PositiveNumber);
  parser.add_option("--averaging", arguments.averaging, "The decay of the weights' moving average, or 0 for none")
      ->check(CLI::Range(0.0, 0.99999));
  parser.add_option("--seed", arguments.seed, "Decides the first weights, the photo order and the augmentation");
  parser.add_option("--credit", arguments.credit, "Text to keep in the model file, such as the data's source");
  parser.add_option("--checkpoint-every", arguments.checkpoint_seconds, "Seconds between checkpoints")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  parser.add_flag("--overwrite", arguments.overwrite, "Replace the run that is already in the folder");
  parser.add_flag("--resume", arguments.resume, "Go on from the folder's checkpoint, if it has one")
      ->excludes("--overwrite");
}

}  // namespace cli
