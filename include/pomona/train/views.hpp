// What a detector sees in training. A view is a whole photo, or a tile's worth of one from a random place.
#pragma once

#include "pomona/data/photo_store.hpp"
#include "pomona/data/read_photo.hpp"
#include "pomona/detection/settings.hpp"
#include "pomona/train/recipe.hpp"

namespace pomona::training {

/// The photos must outlive their Views.
class Views {
 public:
  Views(const std::vector<Photo>& photos, const InputSize& input, const Recipe& recipe)
      : photos_(photos), input_(input), augmentation_(recipe.augmentation), store_(photos.size()) {
    const int crop = std::max(recipe.crop, round_up(static_cast<int>(4.5 * input.object_side), 32));
    for (std::size_t photo = 0; photo < photos.size(); ++photo) {
      const Extent view = view_size(photos[photo]);
      const Index count = divide_up(scaled(photos[photo]).area(), view.area());
      photo_of_.insert(photo_of_.end(), count, photo);
      sizes_.insert(sizes_.end(), count, recipe.crop > 0 ? bounded(view, crop) : view);
    }
  }

  /// One for each view. Together they cover every photo about once, which makes an epoch.
  const std::vector<Extent>& sizes() const { return sizes_; }

  /// Any thread may call this.
  LabelledImage load(int view, Random random) {
    const auto another = [&](Random choice) { return scene(photo_of_[choice.below(static_cast<int>(sizes_.size()))]); };
    return augment(scene(photo_of_[view]), sizes_[view], augmentation_, random, another);
  }

 private:
  static Extent bounded(Extent size, int side) { return {std::min(size.height, side), std::min(size.width, side)}; }

  Extent scaled(const Photo& photo) const { return scaled_size(photo.size, input_.scale_of(photo.size)); }
  Extent view_size(const Photo& photo) const {
    return input_.tile > 0 ? bounded(scaled(photo), input_.short_side) : scaled(photo);
  }

  Scene scene(std::size_t index) {
    const Photo& photo = photos_[index];
    const Extent size = scaled(photo);
    const auto decode = [this, &photo, size] { return resize(read_photo(photo), size, input_.antialias); };
    const bool is_large = photo.size.area() > 4 * view_size(photo).area();
    const auto read = [this, index, decode, is_large](Rectangle part) {
      return is_large ? store_.read(index, part, decode) : crop(decode(), part);
    };
    Scene scene{size, read};
    for (const Object& object : photo.objects) {
      const int label = object.crowd ? Target::crowd : object.label;
      if (object.square) {
        scene.points.push_back({rescale(*object.square, photo.size, size), label});
        continue;
      }
      const Box box = rescale(object.box.as<float>(), photo.size, size);
      scene.targets.push_back(
          {math::clip(box, static_cast<float>(size.width), static_cast<float>(size.height)), label});
    }
    return scene;
  }

  const std::vector<Photo>& photos_;
  InputSize input_;
  Augmentation augmentation_;
  PhotoStore store_;
  std::vector<std::size_t> photo_of_;
  std::vector<Extent> sizes_;
};

}  // namespace pomona::training
