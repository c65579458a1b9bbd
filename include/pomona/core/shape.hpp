// The shape of every tensor: a batch of NHWC maps at one or more resolutions.
//
// Memory order is level, image, row, column, channel. So each level is an ordinary NHWC tensor, and a whole feature
// pyramid is one matrix of pixels by channels. A "plane" is one image at one level.
#pragma once

#include "pomona/core/portable.hpp"

namespace pomona {

struct Extent {
  int height = 1;
  int width = 1;

  POMONA_HD Index area() const { return Index{height} * width; }
  POMONA_HD bool contains(int y, int x) const { return y >= 0 && y < height && x >= 0 && x < width; }

  /// Rounded up to whole cells of a backbone's coarsest stride, as a network's input is.
  POMONA_HD Extent padded() const { return {round_up(height, 32), round_up(width, 32)}; }

  friend bool operator==(const Extent&, const Extent&) = default;
};

/// Where a pixel lies in a Shape.
struct Position {
  int level = 0;
  int image = 0;
  int y = 0;
  int x = 0;
};

struct Shape {
  static constexpr int max_levels = 5;

  int batch = 1;
  int channels = 1;
  int levels = 1;
  Extent extents[max_levels] = {};

  POMONA_HD static Shape map(int batch, Extent extent, int channels) { return {batch, channels, 1, {extent}}; }
  POMONA_HD static Shape matrix(int rows, int columns) { return map(1, {1, rows}, columns); }
  POMONA_HD static Shape vector(int length) { return matrix(1, length); }

  POMONA_HD Shape with_channels(int count) const {
    Shape shape = *this;
    shape.channels = count;
    return shape;
  }

  POMONA_HD Shape with_extent(Extent extent) const { return map(batch, extent, channels); }

  /// The shape after a window with "same" padding moves over it in steps of `stride`.
  POMONA_HD Shape strided(int stride) const {
    Shape shape = *this;
    for (int level = 0; level < levels; ++level) {
      shape.extents[level] = {divide_up(extents[level].height, stride), divide_up(extents[level].width, stride)};
    }
    return shape;
  }

  POMONA_HD Index first_pixel(int level) const {
    Index area = 0;
    for (int finer = 0; finer < level; ++finer) area += extents[finer].area();
    return area * batch;
  }

  POMONA_HD Index pixels() const { return first_pixel(levels); }
  POMONA_HD Index elements() const { return pixels() * channels; }
  POMONA_HD int planes() const { return levels * batch; }
  POMONA_HD int plane(Position at) const { return at.level * batch + at.image; }

  POMONA_HD Index pixel(Position at) const {
    const Extent extent = extents[at.level];
    return first_pixel(at.level) + (Index{at.image} * extent.height + at.y) * extent.width + at.x;
  }

  /// The inverse of pixel(). A graph refuses tensors of 2^31 pixels, so the divisions are 32-bit.
  POMONA_HD Position position(Index pixel) const {
    int level = 0;
    for (; level + 1 < levels && pixel >= extents[level].area() * batch; ++level) {
      pixel -= extents[level].area() * batch;
    }
    const Extent extent = extents[level];
    const int row = static_cast<int>(pixel) / extent.width;
    return {level, row / extent.height, row % extent.height, static_cast<int>(pixel) % extent.width};
  }

  friend bool operator==(const Shape&, const Shape&) = default;

  template <class Stream>
  friend Stream& operator<<(Stream& stream, const Shape& shape) {
    stream << shape.batch << " x ";
    for (int level = 0; level < shape.levels; ++level) {
      stream << (level > 0 ? "+" : "") << shape.extents[level].height << 'x' << shape.extents[level].width;
    }
    stream << " x " << shape.channels;
    return stream;
  }
};

}  // namespace pomona
