// A whole training run of a detector.
#pragma once

#include "pomona/eval/counting.hpp"
#include "pomona/models/detection_net.hpp"
#include "pomona/predict/detect_dataset.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/train/choose_input.hpp"
#include "pomona/train/run_steps.hpp"
#include "pomona/train/views.hpp"

namespace pomona {
namespace training {

/// Boxes under a pixel wide or high are not targets.
inline std::vector<Photo> photos_to_learn(const Dataset& dataset, const Recipe& recipe) {
  std::vector<Photo> photos = dataset.photos;
  if (recipe.as_mmdetection) {
    std::erase_if(photos, [](const Photo& photo) {
      return photo.objects.empty() || std::min(photo.size.height, photo.size.width) < 32;
    });
  }
  for (Photo& photo : photos) {
    std::erase_if(photo.objects, [](const Object& o) { return o.box.width() < 1 || o.box.height() < 1; });
  }
  require(std::ranges::any_of(photos, [](const Photo& photo) { return photo.objects_to_find() > 0; }),
          "the data has no labelled objects to learn from");
  return photos;
}

/// Enough photos, spread evenly, to place a threshold. Fewer do where each makes many views.
inline Dataset calibration_sample(const Dataset& dataset, std::size_t views_a_photo) {
  const std::size_t most_photos = std::max<std::size_t>(64 / views_a_photo, 6);
  Dataset sample{dataset.classes};
  const std::size_t stride = divide_up(dataset.photos.size(), most_photos);
  for (std::size_t i = 0; i < dataset.photos.size(); i += stride) sample.photos.push_back(dataset.photos[i]);
  return sample;
}

}  // namespace training

/// Sets the model's count threshold to the one that suits these photos best.
template <class Net, class Backend>
void calibrate_counts(Net& net, const Dataset& dataset, Backend backend) {
  const Dataset matched = with_classes(dataset, net.settings.classes);
  const Detector detector(net, std::move(backend));
  net.settings.count_threshold = choose_count_threshold(matched, detect_dataset(detector, matched));
}

/// Trains `net` from whatever weights it has, drawing the others from the seed, and fills in its settings.
template <class Net, class Backend>
void train(Net& net, const Dataset& dataset, Backend backend, const Recipe& recipe = {},
           const RunOptions& options = {}) {
  const std::vector<Photo> photos = training::photos_to_learn(dataset, recipe);
  if (recipe.freeze) {
    const auto blank = [](const Parameter& p) { return p.within("backbone") && p.values.empty(); };
    require(std::ranges::none_of(net.parameters, blank),
            "this recipe freezes the backbone's statistics, so it needs pretrained weights");
    freeze_as_paper(net);
  }
  training::prepare(net, dataset.classes, recipe);
  net.settings.input = training::choose_input(photos, recipe);
  net.settings.selection = net.settings.selection.with_limits(false);

  training::Views views(photos, net.settings.input, recipe);
  const auto load = [&](int view, Random random) { return views.load(view, random); };
  training::run_steps(net, backend, recipe, dataset, views.sizes(), load, options);
  calibrate_counts(net, training::calibration_sample(dataset, views.sizes().size() / photos.size()), backend);
}

}  // namespace pomona
