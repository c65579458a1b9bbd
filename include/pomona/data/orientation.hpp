// EXIF orientation: how a camera's stored pixels are turned to stand upright.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "pomona/core/box.hpp"
#include "pomona/data/image.hpp"
#include "pomona/data/mask.hpp"

namespace pomona {

/// From stored to upright: first swap the axes, then mirror.
struct Orientation {
  bool swap_axes = false;
  bool mirror_x = false;
  bool mirror_y = false;

  /// From the tag's value, 1 to 8. Viewers show any other value as stored.
  static Orientation from_exif(std::size_t value) {
    return {.swap_axes = value >= 5 && value <= 8,
            .mirror_x = value == 2 || value == 3 || value == 6 || value == 7,
            .mirror_y = value == 3 || value == 4 || value == 7 || value == 8};
  }

  bool turns() const { return swap_axes || mirror_x || mirror_y; }

  Extent upright(Extent stored) const { return swap_axes ? Extent{stored.width, stored.height} : stored; }

  BasicBox<double> upright(BasicBox<double> box, Extent stored) const {
    const Extent size = upright(stored);
    if (swap_axes) box = {box.y1, box.x1, box.y2, box.x2};
    if (mirror_x) box = {size.width - box.x2, box.y1, size.width - box.x1, box.y2};
    if (mirror_y) box = {box.x1, size.height - box.y2, box.x2, size.height - box.y1};
    return box;
  }

  Image upright(const std::uint8_t* rgb, Extent stored) const { return upright<Image, 3>(rgb, stored); }
  Mask upright(const Mask& mask) const { return upright<Mask, 1>(mask.labels.data(), mask.size()); }

 private:
  template <class Picture, int channels>
  Picture upright(const std::uint8_t* bytes, Extent stored) const {
    const Extent size = upright(stored);
    Picture picture{size.width, size.height, {bytes, bytes + channels * stored.area()}};
    if (!turns()) return picture;
    for (int y = 0; y < size.height; ++y) {
      const Index row = mirror_y ? size.height - 1 - y : y;
      for (int x = 0; x < size.width; ++x) {
        const Index column = mirror_x ? size.width - 1 - x : x;
        const Index source = swap_axes ? column * stored.width + row : row * stored.width + column;
        std::copy_n(bytes + channels * source, channels, picture.pixel(y, x));
      }
    }
    return picture;
  }
};

}  // namespace pomona
