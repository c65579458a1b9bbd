// `train` and `demo`.
#pragma once

#include "data.hpp"
#include "engine.hpp"

namespace cli {

struct TrainArguments {
  std::string model;
  DataArguments data;
  Path out, validation, pretrained;
  std::string recipe = "default";
  std::string credit;
  std::optional<pomona::Index> steps;
  std::optional<int> batch, size, tile;
  std::optional<double> learning_rate, averaging;
  std::uint64_t seed = 0;
  double checkpoint_seconds = pomona::RunOptions{}.checkpoint_seconds;
  bool overwrite = false;
  bool resume = false;
};

Outcome demo(const Path& out, const Engine& engine);
Outcome train(const TrainArguments& arguments, const Engine& engine, const pomona::Processes& processes = {});

}  // namespace cli
