// A whole training run of a segmenter.
#pragma once

#include "pomona/data/mask_dataset.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/train/run_steps.hpp"

namespace pomona {
namespace training {

/// What the network sees at once.
inline Extent view_size(const MaskDataset& dataset, const SegmenterSettings& settings, const Recipe& recipe) {
  std::vector<Extent> sizes;
  sizes.reserve(dataset.photos.size());
  for (const MaskedPhoto& photo : dataset.photos) sizes.push_back(working_size(photo.size, settings));
  const int tile = recipe.tile.value_or(640);
  const auto bounded = [&](int side) { return std::min(std::max(side, SegmenterSettings::least_side), tile); };
  const Extent median = median_size(sizes);
  return {bounded(median.height), bounded(median.width)};
}

}  // namespace training

/// Trains `net` from whatever weights it has, drawing the others from the seed, and fills in its settings.
template <class Net, class Backend>
void train(Net& net, const MaskDataset& dataset, Backend backend, const Recipe& recipe = Recipe::segmenter(),
           const RunOptions& options = {}) {
  require(!dataset.photos.empty(), "there are no photos to train on");
  require(!recipe.freeze && !recipe.as_mmdetection, "this recipe is for detectors");
  require(recipe.batch >= 2 || !net.config().decoder.pyramid_pooling,
          "pyramid pooling normalises one value a photo, so it needs a batch of at least 2");
  training::prepare(net, dataset.classes, recipe);
  SegmenterSettings& settings = net.settings;
  settings.short_side = recipe.size;
  const Extent view = training::view_size(dataset, settings, recipe);
  settings.tile_height = view.height;
  settings.tile_width = view.width;
  settings.validate(net.class_count());

  const auto load = [&](int index, Random random) {
    const MaskedPhoto& photo = dataset.photos[index];
    const Extent size = working_size(photo.size, settings);
    std::pair sample(read_photo(photo), read_mask(photo));
    if (size != photo.size) sample = {resize_smoothly(sample.first, size), resize(sample.second, size)};
    augment(sample.first, sample.second, view, recipe.augmentation, random);
    return sample;
  };
  training::run_steps(net, std::move(backend), recipe, dataset, std::vector(dataset.photos.size(), view), load,
                      options);
  net.class_biases().front() -= recipe.background_handicap;
}

}  // namespace pomona
