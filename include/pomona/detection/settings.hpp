// What a detector needs besides its weights. Training fills it in, and the model file keeps it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "pomona/ops/suppress.hpp"

namespace pomona {

/// How a photo reaches the network: whole, or in overlapping tiles.
struct InputSize {
  static constexpr int least_side = 32;
  static constexpr int most_side = 16384;

  /// A whole photo is scaled, keeping its shape, to the largest size whose sides fit these two.
  int short_side = 800;
  int long_side = 1333;
  /// Averages pixels when shrinking by half or more. mmdetection does not.
  bool antialias = false;
  /// Photos are cut into squares of this many of their own pixels, and each is scaled to `short_side`. 0 for none.
  int tile = 0;
  /// The least share of a tile's side that its neighbour sees too. It should hold a whole object.
  double overlap = 0.2;

  // With these two, and no `tile`, a photo far larger than any in training is tiled at a scale that suits its objects.
  /// The scale of the largest photo in training.
  double least_scale = 0;
  /// The side of the median object in training, as the network saw it.
  double object_side = 0;

  /// With the long side in mmdetection's proportion.
  static InputSize of(int short_side, bool antialias) {
    require(short_side >= least_side && short_side <= most_side / 2, "the size must be from ", least_side, " to ",
            most_side / 2, " pixels, not ", short_side);
    return {short_side, short_side * 1333 / 800, antialias};
  }

  /// With either of these overridden, every photo gets the scale that they state.
  InputSize with(std::optional<int> other_size, std::optional<int> other_tile) const {
    if (!other_size && !other_tile) return *this;
    InputSize input = other_size ? of(*other_size, antialias) : InputSize{short_side, long_side, antialias};
    input.tile = other_tile.value_or(tile);
    input.overlap = overlap;
    return input;
  }

  /// Network pixels for each of the photo's.
  double scale_of(Extent photo) const {
    if (tile > 0) return static_cast<double>(short_side) / tile;
    const auto [shorter, longer] = std::minmax(photo.height, photo.width);
    return std::min(static_cast<double>(short_side) / shorter, static_cast<double>(long_side) / longer);
  }

  /// Taken whole, it would shrink clearly more than any photo in training did.
  bool is_outsize(Extent photo) const { return tile == 0 && 1.3 * scale_of(photo) < least_scale; }

  void validate() const {
    require(least_side <= short_side && short_side <= long_side && long_side <= most_side, "input sides of ",
            short_side, " and ", long_side, " are not in order between ", least_side, " and ", most_side);
    require(tile == 0 || (tile >= least_side && tile <= 64 * most_side), "a tile of ", tile, " pixels is out of range");
    require(overlap >= 0 && overlap <= 0.5, "tiles may overlap by up to half, not by ", overlap);
    require(least_scale == 0 || (least_scale >= 1e-4 && least_scale <= short_side && object_side > 0),
            "a least scale of ", least_scale, " with objects of ", object_side, " pixels is out of range");
  }

  void fields(auto&& visit) {
    visit("short_side", short_side);
    visit("long_side", long_side);
    visit("antialias", antialias);
    visit("tile", tile);
    visit("overlap", overlap);
    visit("least_scale", least_scale);
    visit("object_side", object_side);
  }
};

struct DetectorSettings {
  std::vector<std::string> classes;
  InputSize input;
  SelectionRules selection;
  /// Detections that score this or more are counted.
  float count_threshold = 0.3F;
  /// Whom the weights and their data are owed to.
  std::string credit;

  std::vector<Detection> counted(std::vector<Detection> candidates) const {
    std::erase_if(candidates, [&](const Detection& detection) { return detection.score < count_threshold; });
    return candidates;
  }

  void validate(int class_count) const {
    require(std::ssize(classes) == class_count, classes.size(), " class names for ", class_count, " classes");
    input.validate();
    selection.validate();
    require(count_threshold >= 0 && count_threshold <= 1, "a count threshold of ", count_threshold, " is not a score");
  }

  void fields(auto&& visit) {
    visit("classes", classes);
    visit("input", input);
    visit("selection", selection);
    visit("count_threshold", count_threshold);
    visit("credit", credit);
  }
};

}  // namespace pomona
