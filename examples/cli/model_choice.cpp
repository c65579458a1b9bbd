#include "model_choice.hpp"

#include <iostream>

namespace cli {

using namespace pomona;

AnyNet load_model(const ModelArguments& arguments) {
  AnyNet net = load_model(arguments.weights);
  if (auto* segmenter = std::get_if<SegmenterNet>(&net)) {
    require(!arguments.threshold, "--threshold is for detectors");
    require(!arguments.tile, "--tile is for detectors: a segmenter keeps the tiles of its training");
    segmenter->settings.short_side = arguments.size.value_or(segmenter->settings.short_side);
    return net;
  }
  DetectorSettings& settings = std::get<DetectorNet>(net).settings;
  settings.input = settings.input.with(arguments.size, arguments.tile);
  settings.count_threshold = arguments.threshold.value_or(settings.count_threshold);
  return net;
}

void announce(const Engine& engine) { std::cerr << "device: " + engine.device_name() + '\n'; }

}  // namespace cli
