// The size and tiles at which a detector sees its photos, from the recipe and the labels.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "pomona/data/dataset.hpp"
#include "pomona/detection/settings.hpp"
#include "pomona/train/recipe.hpp"

namespace pomona::training {

inline double quantile(std::vector<double> values, double share) {
  const auto chosen = values.begin() + static_cast<Index>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

/// Each object's side as the network sees it, or without an `input`, in its photo.
inline std::vector<double> object_sides(const std::vector<Photo>& photos, std::optional<InputSize> input = {}) {
  std::vector<double> sides;
  for (const Photo& photo : photos) {
    const double scale = input ? input->scale_of(photo.size) : 1;
    for (const Object& object : photo.objects) {
      if (!object.crowd) sides.push_back(scale * std::sqrt(object.box.area()));
    }
  }
  return sides;
}

inline InputSize size_and_tile(const std::vector<Photo>& photos, const Recipe& recipe) {
  std::vector<double> short_sides(photos.size());
  std::ranges::transform(photos, short_sides.begin(),
                         [](const Photo& photo) { return std::min(photo.size.height, photo.size.width); });
  const auto usual_photo = static_cast<int>(quantile(short_sides, 0.5));
  const int usual_size =
      std::clamp(recipe.tile.value_or(usual_photo), 2 * InputSize::least_side, InputSize{}.short_side);
  InputSize input = InputSize::of(recipe.size > 0 ? recipe.size : usual_size, !recipe.as_mmdetection);
  if (recipe.tile) return input.with({}, recipe.tile);

  constexpr int paper_tile = 1024;
  if (recipe.as_mmdetection && usual_photo >= 2 * paper_tile) return input.with({}, paper_tile);

  // The finest anchors are 64 pixels wide.
  constexpr double best_object_side = 64, least_object_side = 48;
  constexpr int tile_size = 512;
  if (recipe.size > 0 || 2 * usual_photo < 3 * input.short_side) return input;
  if (quantile(object_sides(photos, input), 0.5) >= least_object_side) return input;
  const double shrink = std::max(1.0, quantile(object_sides(photos), 0.5) / best_object_side);
  return input.with(tile_size, static_cast<int>(std::lround(tile_size * shrink)));
}

/// At least one of the photos must have an object.
inline InputSize choose_input(const std::vector<Photo>& photos, const Recipe& recipe) {
  InputSize input = size_and_tile(photos, recipe);
  const std::vector<double> sides = object_sides(photos, input);
  input.object_side = quantile(sides, 0.5);
  input.overlap = std::min(std::max(1.5 * input.object_side, quantile(sides, 0.99)) / input.short_side, 0.5);
  const auto scale_of = [&](const Photo& photo) { return input.scale_of(photo.size); };
  input.least_scale = scale_of(*std::ranges::min_element(photos, {}, scale_of));
  input.validate();
  return input;
}

}  // namespace pomona::training
