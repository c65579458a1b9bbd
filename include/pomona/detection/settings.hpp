// What a detector needs besides its weights. Training fills it in, and the model file keeps it.
#pragma once

#include <string>
#include <vector>

#include "pomona/ops/suppress.hpp"

namespace pomona {

/// A photo is scaled, keeping its shape, to the largest size whose sides fit these two.
struct InputSize {
  static constexpr int least_side = 32;
  static constexpr int most_side = 16384;

  int short_side = 800;
  int long_side = 1333;
  /// Averages pixels when shrinking by half or more. mmdetection does not.
  bool antialias = false;
  /// A photo much larger than those of training may show a wider view, or the same view in more detail. It is then
  /// also tried at twice the size, and twice that, up to this short side, and the surest result is kept.
  int search_up_to = 0;

  /// With the long side in mmdetection's proportion.
  static InputSize of(int short_side, bool antialias) {
    require(short_side >= least_side && short_side <= most_side / 2, "the size must be from ", least_side, " to ",
            most_side / 2, " pixels, not ", short_side);
    return {short_side, short_side * 1333 / 800, antialias};
  }

  InputSize doubled() const { return {2 * short_side, 2 * long_side, antialias, search_up_to}; }

  /// A size is tried if it enlarges the photo by less than half.
  bool worth_trying(Extent photo) const {
    return short_side <= search_up_to && long_side <= most_side &&
           2 * short_side < 3 * std::min(photo.height, photo.width);
  }

  void validate() const {
    require(least_side <= short_side && short_side <= long_side && long_side <= most_side, "input sides of ",
            short_side, " and ", long_side, " are not in order between ", least_side, " and ", most_side);
  }

  void fields(auto&& visit) {
    visit("short_side", short_side);
    visit("long_side", long_side);
    visit("antialias", antialias);
    visit("search_up_to", search_up_to);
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
