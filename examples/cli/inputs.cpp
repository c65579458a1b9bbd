// Reading what the arguments name.
#include <iostream>

#include "commands.hpp"
#include "pomona/data/load_dataset.hpp"

namespace cli {

using namespace pomona;

Dataset load_data(const DataArguments& data) {
  Dataset dataset = load_dataset(data.labels, {.point_box = data.point_box, .class_attribute = data.class_attribute});
  std::vector<Index> objects(dataset.classes.size());
  Index empty = 0;
  for (const Photo& photo : dataset.photos) {
    empty += photo.objects_to_find() == 0 ? 1 : 0;
    for (const Object& object : photo.objects) objects[object.label] += object.crowd ? 0 : 1;
  }
  std::cerr << data.labels.string() << ": " << dataset.photos.size() << " photos (" << empty << " with no objects)";
  for (std::size_t label = 0; label < objects.size(); ++label) {
    std::cerr << "; " << dataset.classes[label] << ": " << objects[label];
  }
  std::cerr << '\n';
  for (const std::string& warning : dataset.warnings) std::cerr << "warning: " << warning << '\n';
  return dataset;
}

AnyNet load_model(const ModelArguments& arguments) {
  AnyNet net = load_model(arguments.weights);
  DetectorSettings& settings = settings_of(net);
  if (arguments.size) settings.input = InputSize::of(*arguments.size, settings.input.antialias);
  settings.count_threshold = arguments.threshold.value_or(settings.count_threshold);
  return net;
}

void announce(const Engine& engine) { std::cerr << "device: " + engine.device_name() + '\n'; }

}  // namespace cli
