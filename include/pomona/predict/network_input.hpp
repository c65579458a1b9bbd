// From photos of any size to the one padded batch that a graph takes.
#pragma once

#include <span>
#include <vector>

#include "pomona/data/image_header.hpp"
#include "pomona/data/resize.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/ops/photos.hpp"

namespace pomona {

/// Refuses what cannot describe a buffer. That the buffer is as long as it says is the caller's promise.
inline void require_usable(const Frame& frame) {
  constexpr int longest_side = 65'535;
  constexpr Index longest_stride = Index{1} << 30;
  require(frame.pixels != nullptr, "the frame's pixels are null");
  require(std::min(frame.width, frame.height) > 0, "a frame of ", frame.width, 'x', frame.height, " has no pixels");
  require(std::max(frame.width, frame.height) <= longest_side && frame.size().area() <= most_photo_pixels,
          "a frame of ", frame.width, 'x', frame.height, " is over the limit of ", longest_side, " pixels a side or ",
          most_photo_pixels / 1'000'000, " megapixels");
  require(frame.format >= PixelFormat::rgb && frame.format <= PixelFormat::bgra,
          "the frame's format is not rgb, bgr, rgba or bgra");
  require(frame.row_bytes() >= frame.pixel_bytes() * frame.width, "the frame's stride of ", frame.stride,
          " bytes is less than a row of ", frame.width, " pixels, which takes ", frame.pixel_bytes() * frame.width);
  require(frame.stride <= longest_stride, "the frame's stride of ", frame.stride, " bytes is over the limit of 1 GiB");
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
  /// One below another.
  Image planes;

  PaddedPhotos() = default;
  PaddedPhotos(std::span<const Image> images, Extent padded_to) : padded(padded_to), sizes(images.size()) {
    std::ranges::for_each(images, require_rgb);
    std::ranges::transform(images, sizes.begin(), &Image::size);
    planes = {padded.width, count() * padded.height, pad_together(images, Shape::map(count(), padded, 3), 0)};
  }
  explicit PaddedPhotos(std::span<const Image> images) : PaddedPhotos(images, padded_size(images)) {}

  /// Starts again with black photos of one size, in the memory that it already has.
  void reset(int photos, Extent size) {
    padded = size.padded();
    sizes.assign(photos, size);
    planes.blacken({photos * padded.height, padded.width});
  }

  int count() const { return static_cast<int>(sizes.size()); }

  template <class G>
  void write(auto& plan, const Photos<G>& photos) const {
    plan.write(photos.rgb, planes.rgb);
    plan.write(photos.sizes, sizes);
  }
};

template <class G>
void write_photos(auto& plan, const Photos<G>& photos, std::span<const Image> images) {
  PaddedPhotos(images, photos.rgb.shape.extents[0]).write(plan, photos);
}

}  // namespace pomona
