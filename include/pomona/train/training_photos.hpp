// A dataset as a recipe trains on it: which photos, at what size, and each one loaded and augmented.
#pragma once

#include "pomona/data/dataset.hpp"
#include "pomona/data/image_file.hpp"
#include "pomona/math/box_overlap.hpp"
#include "pomona/predict/network_input.hpp"
#include "pomona/train/recipe.hpp"

namespace pomona {

/// Crowds and boxes under a pixel wide or high are not targets.
inline std::vector<Photo> training_photos(const Dataset& dataset, const Recipe& recipe) {
  std::vector<Photo> photos = dataset.photos;
  if (recipe.as_mmdetection) {
    std::erase_if(photos, [](const Photo& photo) {
      return photo.objects.empty() || std::min(photo.size.height, photo.size.width) < 32;
    });
  }
  for (Photo& photo : photos) {
    std::erase_if(photo.objects, [](const Object& o) { return o.crowd || o.box.width() < 1 || o.box.height() < 1; });
  }
  require(std::ranges::any_of(photos, [](const Photo& photo) { return !photo.objects.empty(); }),
          "the data has no labelled objects to learn from");
  return photos;
}

inline InputSize training_size(const std::vector<Photo>& photos, const Recipe& recipe) {
  std::vector<int> sides(photos.size());
  std::ranges::transform(photos, sides.begin(), [](const Photo& p) { return std::min(p.size.height, p.size.width); });
  std::ranges::sort(sides);
  const int usual = std::clamp(sides.at(sides.size() / 2), 2 * InputSize::least_side, InputSize{}.short_side);
  return InputSize::of(recipe.size > 0 ? recipe.size : usual, !recipe.as_mmdetection);
}

struct Sample {
  Image image;
  std::vector<Target> targets;
};

inline Sample load_sample(const Photo& photo, const InputSize& input, const Augmentation& augmentation, Random random) {
  Sample sample{fit_photo(read_image(photo.path), input)};
  const Extent size = sample.image.size();
  for (const Object& object : photo.objects) {
    const Box box = rescale(object.box.as<float>(), photo.size, size);
    sample.targets.push_back({math::clip<float>(box, static_cast<float>(size.width), static_cast<float>(size.height)), object.label});
  }
  augment(sample.image, sample.targets, augmentation, random);
  return sample;
}

}  // namespace pomona
