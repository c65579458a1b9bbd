// The pixels that a detector's network sees of a photo, and the labels on them. Of several tiles, it is the fullest.
#pragma once

#include "pomona/data/augment.hpp"
#include "pomona/data/dataset.hpp"
#include "pomona/predict/tiles.hpp"
#include "pomona/train/batch.hpp"

namespace pomona::explaining {

struct DetectorView {
  Rectangle part;
  Image image;
  std::vector<Target> objects, crowds;
  /// For each of `objects`, its index among the photo's.
  std::vector<std::size_t> sources;

  DetectorView(const Image& photo, const std::vector<Object>& labels, const Tiling& tiling, bool antialias)
      : part(tiling[fullest(tiling, labels)]), image(resize(crop(photo, part), tiling.scaled, antialias)) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const Box box = rescale(moved(labels[i].box.as<float>(), {-part.left, -part.top}), tiling.tile, tiling.scaled);
      const Box seen = math::clip(box, static_cast<float>(image.width), static_cast<float>(image.height));
      // As training's crops decide.
      if (seen.area() <= 0 || seen.area() < Augmentation{}.least_visible * box.area()) continue;
      if (labels[i].crowd) {
        crowds.push_back({seen, Target::crowd});
        continue;
      }
      objects.push_back({seen, labels[i].label});
      sources.push_back(i);
    }
  }

  ObjectBatch batch() const {
    ObjectBatch one{{image}, {objects}};
    one.labels[0].insert(one.labels[0].end(), crowds.begin(), crowds.end());
    return one;
  }

 private:
  static Index fullest(const Tiling& tiling, const std::vector<Object>& labels) {
    std::vector<Index> counts(tiling.count());
    for (Index tile = 0; tile < tiling.count(); ++tile) {
      for (const Object& object : labels)
        counts[tile] += !object.crowd && tiling.depth(tile, object.box.as<float>()) >= 0 ? 1 : 0;
    }
    return std::ranges::max_element(counts) - counts.begin();
  }
};

}  // namespace pomona::explaining
