// RoIAlign (He et al., 2017): each region becomes 7x7 bins, and a bin is the mean of bilinear samples inside it.
//
// That is separable, so each region first gets a weight for every pair of a bin and a row or column. The forward pass
// then reads each cell once a bin. The backward pass gathers: a cell finds the regions that cover it from two bit
// masks, one for its row and one for its column, and adds them in order. So it needs no atomics, and repeats exactly.
#pragma once

#include <cstdint>

#include "pomona/core/box.hpp"
#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

inline constexpr int roi_bins = 7;

/// One axis of a region on its level: bin b reads the cells from begin[b] up to end[b].
struct RoiAxis {
  int level;
  int begin[roi_bins];
  int end[roi_bins];
};

/// A "line" is a row or a column. Rows come first, and every level has room for as many as the finest.
template <class Real>
struct RoiTables {
  Shape pyramid;
  int capacity;
  RoiAxis* axes;  ///< [region][down, across]
  Real* weights;  ///< [region][line][bin]

  POMONA_HD int first_line(int axis) const { return axis * pyramid.extents[0].height; }
  POMONA_HD int lines() const { return pyramid.extents[0].height + pyramid.extents[0].width; }
  POMONA_HD int mask_words() const { return divide_up(capacity, 32); }

  POMONA_HD Real* weights_of(Index region, int axis, int cell) const {
    return weights + (region * lines() + first_line(axis) + cell) * roi_bins;
  }
};

/// For each region and axis.
template <class Real>
struct WeighRoiCells {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  RoiTables<Real> tables;
  int finest_stride;
  const Detection* regions;
  const int* region_counts;

  /// Regions from 112, 224 and 448 pixels on go one level up.
  POMONA_HD int level_of(const Box& box) const {
    const float scale = std::sqrt(box.area()) / 56 + 1e-6F;
    return at_most((scale >= 2 ? 1 : 0) + (scale >= 4 ? 1 : 0) + (scale >= 8 ? 1 : 0), tables.pyramid.levels - 1);
  }

  POMONA_HD void operator()(Index item) const {
    const Index region = item / 2;
    const auto axis = static_cast<int>(item % 2);
    RoiAxis& own = tables.axes[item];
    own = {};
    if (region % tables.capacity >= region_counts[region / tables.capacity]) return;
    const Box box = regions[region].box;
    own.level = level_of(box);
    const Extent extent = tables.pyramid.extents[own.level];
    const int side = axis == 0 ? extent.height : extent.width;
    const auto stride = static_cast<Real>(finest_stride << own.level);
    const Real start = (axis == 0 ? box.y1 : box.x1) / stride - Real(0.5);
    const Real bin_size = ((axis == 0 ? box.y2 : box.x2) / stride - Real(0.5) - start) / roi_bins;
    if (!(bin_size > 0)) return;
    const auto samples = static_cast<int>(std::ceil(bin_size));
    const auto position = [&](int bin, int sample) {
      return start +
             bin_size * (static_cast<Real>(bin) + (static_cast<Real>(sample) + Real(0.5)) / static_cast<Real>(samples));
    };
    const auto clamped = [&](Real at) { return clamp(at, Real(0), static_cast<Real>(side - 1)); };
    for (int bin = 0; bin < roi_bins; ++bin) {
      own.begin[bin] = static_cast<int>(clamped(position(bin, 0)));
      own.end[bin] = at_most(static_cast<int>(clamped(position(bin, samples - 1))) + 2, side);
    }
    for (int cell = own.begin[0]; cell < own.end[roi_bins - 1]; ++cell) {
      for (int bin = 0; bin < roi_bins; ++bin) {
        Real weight = 0;
        for (int sample = 0; sample < samples && cell >= own.begin[bin] && cell < own.end[bin]; ++sample) {
          const Real at = position(bin, sample);
          if (at >= -1 && at <= static_cast<Real>(side))
            weight += at_least(1 - std::abs(clamped(at) - static_cast<Real>(cell)), Real(0));
        }
        tables.weights_of(region, axis, cell)[bin] = weight / static_cast<Real>(samples);
      }
    }
  }
};

/// A row of `shape` is a region, and its pixels are the bins.
template <class T, class Real>
struct RoiAlign {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  RoiTables<Real> tables;
  const T* features;
  T* pooled;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    const Index region = Index{at.image} * tables.capacity + at.y;
    const RoiAxis& down = tables.axes[2 * region];
    const RoiAxis& across = tables.axes[2 * region + 1];
    const int bin_y = at.x / roi_bins;
    const int bin_x = at.x % roi_bins;
    const Index corner = tables.pyramid.pixel(Position{down.level, at.image});
    Value total(0);
    for (int y = down.begin[bin_y]; y < down.end[bin_y]; ++y) {
      const Index row = corner + Index{y} * tables.pyramid.extents[down.level].width;
      Value in_row(0);
      for (int x = across.begin[bin_x]; x < across.end[bin_x]; ++x) {
        in_row += at.read(features, row + x) * Value(tables.weights_of(region, 1, x)[bin_x]);
      }
      total += in_row * Value(tables.weights_of(region, 0, y)[bin_y]);
    }
    at.write(pooled, total);
  }
};

template <class Real>
struct MarkRoiLines {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  RoiTables<Real> tables;
  std::uint32_t* masks;  ///< [plane][line][word]

  POMONA_HD void operator()(Index item) const {
    const auto first = static_cast<int>(item % tables.mask_words()) * 32;
    const auto line = static_cast<int>(item / tables.mask_words() % tables.lines());
    const Index plane = item / tables.mask_words() / tables.lines();
    const int axis = line < tables.first_line(1) ? 0 : 1;
    const int cell = line - tables.first_line(axis);
    std::uint32_t mask = 0;
    for (int bit = 0; bit < 32 && first + bit < tables.capacity; ++bit) {
      const RoiAxis& own = tables.axes[2 * (plane % tables.pyramid.batch * tables.capacity + first + bit) + axis];
      if (own.level == plane / tables.pyramid.batch && cell >= own.begin[0] && cell < own.end[roi_bins - 1])
        mask |= 1U << bit;
    }
    masks[item] = mask;
  }
};

template <class T, class Real>
struct RoiAlignGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  RoiTables<Real> tables;
  const std::uint32_t* masks;
  const T* d_pooled;
  Sink<T> d_features;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    const int words = tables.mask_words();
    const Index first_line = Index{shape.plane(at)} * tables.lines();
    const std::uint32_t* row_mask = masks + (first_line + at.y) * words;
    const std::uint32_t* column_mask = masks + (first_line + tables.first_line(1) + at.x) * words;
    Value total(0);
    for (int word = 0; word < words; ++word) {
      for (std::uint32_t left = row_mask[word] & column_mask[word]; left != 0; left &= left - 1) {
        const Index region = Index{at.image} * tables.capacity + (32 * word + lowest_bit(left));
        const Real* down = tables.weights_of(region, 0, at.y);
        const Real* across = tables.weights_of(region, 1, at.x);
        for (int bin_y = 0; bin_y < roi_bins; ++bin_y) {
          for (int bin_x = 0; bin_x < roi_bins && down[bin_y] != 0; ++bin_x) {
            if (across[bin_x] == 0) continue;
            total +=
                at.read(d_pooled, (region * roi_bins + bin_y) * roi_bins + bin_x) * Value(down[bin_y] * across[bin_x]);
          }
        }
      }
    }
    at.add(d_features, total);
  }
};

}  // namespace pomona::math
