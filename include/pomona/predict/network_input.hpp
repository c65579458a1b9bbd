// From photos of any size to the one padded batch that a graph takes.
#pragma once

#include <span>
#include <vector>

#include "pomona/data/resize.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/ops/photos.hpp"

namespace pomona {

inline void require_rgb(const Image& photo) {
  require(photo.width > 0 && photo.height > 0 && std::ssize(photo.rgb) == 3 * photo.size().area(), "an image of ",
          photo.width, 'x', photo.height, " with ", photo.rgb.size(), " bytes is not 8-bit RGB");
}

inline Extent padded_size(std::span<const Image> images) {
  Extent largest;
  for (const Image& image : images)
    largest = {std::max(largest.height, image.height), std::max(largest.width, image.width)};
  return largest.padded();
}

/// Each picture's bytes in the top-left corner of its plane of `shape`.
template <class Picture>
std::vector<std::uint8_t> pad_together(std::span<const Picture> pictures, const Shape& shape, std::uint8_t padding) {
  require(std::ssize(pictures) == shape.batch, pictures.size(), " pictures for a graph of ", shape);
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(shape.elements()), padding);
  for (int index = 0; index < shape.batch; ++index) {
    const Picture& picture = pictures[index];
    require(shape.extents[0].contains(picture.height - 1, picture.width - 1), "a picture does not fit a graph of ",
            shape);
    for (int y = 0; y < picture.height; ++y) {
      std::copy_n(picture.pixel(y, 0), shape.channels * picture.width,
                  &bytes[shape.channels * shape.pixel({0, index, y, 0})]);
    }
  }
  return bytes;
}

/// A batch as a graph takes it. Making one needs no device, so other threads can do so ahead.
struct PaddedPhotos {
  Extent padded;
  std::vector<Extent> sizes;
  std::vector<std::uint8_t> rgb;

  PaddedPhotos(std::span<const Image> images, Extent padded_to) : padded(padded_to), sizes(images.size()) {
    std::ranges::for_each(images, require_rgb);
    std::ranges::transform(images, sizes.begin(), &Image::size);
    rgb = pad_together(images, Shape::map(count(), padded, 3), 0);
  }
  explicit PaddedPhotos(std::span<const Image> images) : PaddedPhotos(images, padded_size(images)) {}

  int count() const { return static_cast<int>(sizes.size()); }

  template <class G>
  void write(auto& plan, const Photos<G>& photos) const {
    plan.write(photos.rgb, rgb);
    plan.write(photos.sizes, sizes);
  }
};

template <class G>
void write_photos(auto& plan, const Photos<G>& photos, std::span<const Image> images) {
  PaddedPhotos(images, photos.rgb.shape.extents[0]).write(plan, photos);
}

}  // namespace pomona
