// A whole training run of a detector.
#pragma once

#include "pomona/eval/counting.hpp"
#include "pomona/models/detection_net.hpp"
#include "pomona/predict/detect_dataset.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/train/run_steps.hpp"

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

inline InputSize input_size(const std::vector<Extent>& sizes, const Recipe& recipe) {
  const Extent median = median_size(sizes);
  const int usual =
      std::clamp(std::min(median.height, median.width), 2 * InputSize::least_side, InputSize{}.short_side);
  InputSize input = InputSize::of(recipe.size > 0 ? recipe.size : usual, !recipe.as_mmdetection);
  // A model that learnt from shrunken photos already knows what to do with large ones.
  if (!recipe.as_mmdetection && std::min(median.height, median.width) <= input.short_side)
    input.search_up_to = std::min(4 * input.short_side, 2048);
  return input;
}

inline std::pair<Image, std::vector<Target>> load_sample(const Photo& photo, const InputSize& input,
                                                         const Augmentation& augmentation, Random random) {
  Image image = fit_photo(read_image(photo.path), input);
  std::vector<Target> targets;
  for (const Object& object : photo.objects) {
    const Box box = rescale(object.box.as<float>(), photo.size, image.size());
    targets.push_back({math::clip(box, static_cast<float>(image.width), static_cast<float>(image.height)),
                       object.crowd ? Target::crowd : object.label});
  }
  augment(image, targets, augmentation, random);
  return {std::move(image), std::move(targets)};
}

/// Enough photos, spread evenly, to place a threshold.
inline Dataset calibration_sample(const Dataset& dataset) {
  constexpr std::size_t most_photos = 64;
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
  Detector detector(net, std::move(backend));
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
  std::vector<Extent> sizes(photos.size());
  std::ranges::transform(photos, sizes.begin(), &Photo::size);
  const InputSize input = net.settings.input = training::input_size(sizes, recipe);
  net.settings.selection = net.settings.selection.with_limits(recipe.as_mmdetection);

  const auto load = [&](int photo, Random random) {
    return training::load_sample(photos[photo], input, recipe.augmentation, random);
  };
  training::run_steps(net, backend, recipe, dataset, sizes, load, options);
  calibrate_counts(net, training::calibration_sample(dataset), backend);
}

}  // namespace pomona
