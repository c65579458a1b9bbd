// What a segmenter needs besides its weights. Training fills it in, and the model file keeps it.
#pragma once

#include <string>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/core/shape.hpp"

namespace pomona {

struct SegmenterSettings {
  static constexpr int least_side = 32;
  static constexpr int most_side = 8192;

  /// The first is the background.
  std::vector<std::string> classes;
  /// Photos are scaled to this short side. 0 leaves them as they are.
  int short_side = 0;
  /// Large photos are cut into tiles of the size that training saw, since pooled features depend on the view.
  int tile_height = 480;
  int tile_width = 640;
  /// Whom the weights and their data are owed to.
  std::string credit;

  Extent tile() const { return Extent{tile_height, tile_width}.padded(); }

  void validate(int class_count) const {
    require(std::ssize(classes) == class_count, classes.size(), " class names for ", class_count, " classes");
    for (const int side : {short_side == 0 ? least_side : short_side, tile_height, tile_width}) {
      require(side >= least_side && side <= most_side, "sizes and tiles must be from ", least_side, " to ", most_side,
              " pixels, not ", side);
    }
  }

  void fields(auto&& visit) {
    visit("classes", classes);
    visit("short_side", short_side);
    visit("tile_height", tile_height);
    visit("tile_width", tile_width);
    visit("credit", credit);
  }
};

}  // namespace pomona
