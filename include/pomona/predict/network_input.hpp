// From photos of any size to the one padded batch that a graph takes.
#pragma once

#include <span>
#include <vector>

#include "pomona/data/resize.hpp"
#include "pomona/detection/settings.hpp"
#include "pomona/graph/plan.hpp"

namespace pomona {

inline Image fit_photo(const Image& photo, const InputSize& input) {
  require(photo.width > 0 && photo.height > 0 && std::ssize(photo.rgb) == 3 * photo.size().area(), "an image of ",
          photo.width, 'x', photo.height, " with ", photo.rgb.size(), " bytes is not 8-bit RGB");
  const Extent size = fit_size(photo.size(), input.short_side, input.long_side);
  // Bilinear sampling skips pixels once it shrinks by more than half, and halving is an exact average.
  Image halved;
  const Image* source = &photo;
  while (input.antialias && source->width > 2 * size.width && source->height > 2 * size.height) {
    halved = resize(*source, {source->height / 2, source->width / 2});
    source = &halved;
  }
  return resize(*source, size);
}

/// A box on an image of size `from`, on the same image at size `to`.
inline Box rescale(const Box& box, Extent from, Extent to) {
  const double across = static_cast<double>(to.width) / from.width;
  const double down = static_cast<double>(to.height) / from.height;
  return BasicBox<double>{box.x1 * across, box.y1 * down, box.x2 * across, box.y2 * down}.as<float>();
}

inline Extent padded_size(std::span<const Image> images) {
  Extent largest;
  for (const Image& image : images) largest = {std::max(largest.height, image.height), std::max(largest.width, image.width)};
  return largest.padded();
}

template <class G>
void write_photos(Plan<G>& plan, const Photos<G>& photos, std::span<const Image> images) {
  const Shape& shape = photos.rgb.shape;
  std::vector<std::uint8_t> rgb(static_cast<std::size_t>(shape.elements()));
  std::vector<Extent> sizes;
  for (const Image& image : images) {
    const auto index = static_cast<int>(sizes.size());
    require(index < shape.batch && shape.extents[0].contains(image.height - 1, image.width - 1),
            "the photos do not fit a graph for ", shape);
    for (int y = 0; y < image.height; ++y) {
      std::copy_n(image.pixel(y, 0), 3 * image.width, rgb.begin() + 3 * shape.pixel({0, index, y, 0}));
    }
    sizes.push_back(image.size());
  }
  plan.write(photos.rgb, rgb);
  plan.write(photos.sizes, sizes);
}

}  // namespace pomona
