#include "model_choice.hpp"

#include <iostream>

namespace cli {

using namespace pomona;

AnyNet load_model(const ModelArguments& arguments) {
  AnyNet net = load_model(arguments.weights);
  if (auto* segmenter = std::get_if<SegmenterNet>(&net)) {
    require(!arguments.threshold, "--threshold is for detectors");
    segmenter->settings.short_side = arguments.size.value_or(segmenter->settings.short_side);
    return net;
  }
  DetectorSettings& settings = std::get<DetectorNet>(net).settings;
  if (arguments.size) settings.input = InputSize::of(*arguments.size, settings.input.antialias);
  settings.count_threshold = arguments.threshold.value_or(settings.count_threshold);
  return net;
}

void announce(const Engine& engine) { std::cerr << "device: " + engine.device_name() + '\n'; }

}  // namespace cli
