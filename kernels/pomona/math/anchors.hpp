// Anchors, and what assignment tells each to predict. Both are in float whatever the back end, as in mmdetection.
#pragma once

#include <initializer_list>

#include "pomona/core/box.hpp"
#include "pomona/core/shape.hpp"
#include "pomona/math/scalar.hpp"

namespace pomona::math {

/// `cells.channels` anchors on each cell of a pyramid, centred on the cell's top-left corner, not its middle. They are
/// numbered like the elements of `cells`.
struct AnchorGrid {
  static constexpr int most_per_cell = 9;

  Shape cells;
  int finest_stride;
  float widths[most_per_cell];  ///< In strides.
  float heights[most_per_cell];

  /// A ratio is height over width. Scales run fastest.
  static AnchorGrid of(const Shape& pyramid, int finest_stride, std::initializer_list<double> scales,
                       std::initializer_list<float> ratios = {1}) {
    AnchorGrid grid{pyramid.with_channels(0), finest_stride};
    for (const float ratio : ratios) {
      for (const double scale : scales) {
        grid.widths[grid.cells.channels] = 1 / std::sqrt(ratio) * static_cast<float>(scale);
        grid.heights[grid.cells.channels++] = std::sqrt(ratio) * static_cast<float>(scale);
      }
    }
    return grid;
  }

  POMONA_HD int stride(int level) const { return finest_stride << level; }

  POMONA_HD Box anchor(Position cell, int kind = 0) const {
    const auto step = static_cast<float>(stride(cell.level));
    const float x = static_cast<float>(cell.x) * step;
    const float y = static_cast<float>(cell.y) * step;
    const float across = widths[kind] * step / 2;
    const float down = heights[kind] * step / 2;
    return {x - across, y - down, x + across, y + down};
  }

  POMONA_HD Position cell_of(Index anchor) const { return cells.position(anchor / cells.channels); }
  POMONA_HD int kind_of(Index anchor) const { return static_cast<int>(anchor % cells.channels); }

  /// The cells that a photo would have if it were alone in its batch. The others are padding, and take no part.
  POMONA_HD Extent valid_cells(int level, Extent photo) const {
    const Extent padded = photo.padded();
    return {at_most(divide_up(padded.height, stride(level)), cells.extents[level].height),
            at_most(divide_up(padded.width, stride(level)), cells.extents[level].width)};
  }
};

/// An element's number among those of its own image, with the levels one after another as mmdetection has them.
POMONA_HD int index_in_image(const Shape& shape, Position at, int channel) {
  const Index before = shape.first_pixel(at.level) / shape.batch + Index{at.y} * shape.extents[at.level].width + at.x;
  return static_cast<int>(before * shape.channels + channel);
}

/// The inverse of index_in_image().
POMONA_HD Index element_of(const Shape& shape, int image, int index) {
  int level = 0;
  Index rest = index;
  for (; rest >= shape.extents[level].area() * shape.channels; ++level)
    rest -= shape.extents[level].area() * shape.channels;
  return shape.pixel(Position{level, image}) * shape.channels + rest;
}

/// What one anchor, or one proposal, should predict.
struct AnchorTarget {
  static constexpr int background = -1;
  static constexpr int ignored = -2;

  Box prior;       ///< The anchor or proposal itself.
  int anchor = 0;  ///< As in Detection. For an object that stands in as a proposal, -1 - its index.
  int label = background;
  int object = -1;  ///< For a positive, its index among the photo's objects.
  Box box;
  float iou = 0;
  float centerness = 0;

  POMONA_HD bool positive() const { return label >= 0; }

  POMONA_HD void match(int index, const Target& target) {
    object = index;
    label = target.label;
    box = target.box;
  }
};

/// The labelled objects of a batch. An object's "slot" is image * capacity + its index. Crowds follow the others.
struct BatchObjects {
  struct Counts {
    int objects = 0;
    int with_crowds = 0;
  };

  int capacity;
  const Target* targets;
  const Counts* counts;
  const Extent* photo_sizes;

  POMONA_HD int count(int image) const { return counts[image].objects; }
  POMONA_HD Index slot(int image, int object) const { return Index{image} * capacity + object; }
  POMONA_HD int image_of(Index slot) const { return static_cast<int>(slot) / capacity; }
  POMONA_HD bool filled(Index slot) const { return static_cast<int>(slot) % capacity < count(image_of(slot)); }
};

/// An anchor as background, or as ignored if it lies in the padding.
POMONA_HD AnchorTarget unassigned(const AnchorGrid& grid, Position cell, int kind, Extent photo) {
  const bool valid = grid.valid_cells(cell.level, photo).contains(cell.y, cell.x);
  return {grid.anchor(cell, kind), index_in_image(grid.cells, cell, kind),
          valid ? int{AnchorTarget::background} : int{AnchorTarget::ignored}};
}

/// Calls `visit(cell)` for every cell of a level whose anchor of one kind may overlap `box`.
template <class Visit>
POMONA_HD void for_each_cell_near(const AnchorGrid& grid, Position corner, int kind, const Box& box, Visit&& visit) {
  const Extent extent = grid.cells.extents[corner.level];
  const auto stride = static_cast<float>(grid.stride(corner.level));
  const auto within = [](float cell, int side) {
    return static_cast<int>(clamp(cell, 0.0F, static_cast<float>(side - 1)));
  };
  const int left = within(box.x1 / stride - grid.widths[kind] / 2, extent.width);
  const int right = within(box.x2 / stride + grid.widths[kind] / 2, extent.width);
  const int bottom = within(box.y2 / stride + grid.heights[kind] / 2, extent.height);
  for (int y = within(box.y1 / stride - grid.heights[kind] / 2, extent.height); y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) visit(Position{corner.level, corner.image, y, x});
  }
}

}  // namespace pomona::math
