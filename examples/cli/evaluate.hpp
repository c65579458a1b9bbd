// `eval`, and the scoring that other commands share with it.
#pragma once

#include "data.hpp"
#include "model_choice.hpp"
#include "pomona/eval/confusion.hpp"

namespace cli {

struct EvalArguments {
  ModelArguments model;
  DataArguments data;
  Path out;
  /// Empty for clean photos.
  std::string corruption;
  int severity = 1;
  std::uint64_t seed = 0;
  std::vector<Path> frost_textures;
};

Outcome evaluate(const EvalArguments& arguments, const Engine& engine);

using PerPhoto = std::vector<std::vector<pomona::Detection>>;
PerPhoto detect_all(const DetectorNet& net, const pomona::Dataset& dataset, const Engine& engine);
Outcome score(const pomona::Dataset& dataset, const PerPhoto& detections, float count_threshold);
Outcome score(const pomona::MaskDataset& dataset, const pomona::ConfusionMatrix& confusion);
Outcome score(const SegmenterNet& net, const pomona::MaskDataset& dataset, const Engine& engine);

}  // namespace cli
