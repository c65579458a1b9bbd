// Average pooling to a fixed grid of bins. Bin i of n over a side L covers [floor(iL / n), ceil((i + 1)L / n)), so
// neighbouring bins may overlap.
#pragma once

#include "pomona/math/traversal.hpp"

namespace pomona::math {

struct Bin {
  int begin, end;

  POMONA_HD static Bin of(int index, int bins, int side) {
    return {index * side / bins, divide_up((index + 1) * side, bins)};
  }

  POMONA_HD int length() const { return end - begin; }
};

template <class T, class Real>
struct AdaptiveMean {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Extent map;
  const T* x;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    const Bin rows = Bin::of(at.y, shape.extents[0].height, map.height);
    const Bin columns = Bin::of(at.x, shape.extents[0].width, map.width);
    Value total(0);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index start = at.image * map.area() + row * map.width;
      for (int column = columns.begin; column < columns.end; ++column) total += at.read(x, start + column);
    }
    at.write(y, total / Value(static_cast<Real>(rows.length() * columns.length())));
  }
};

template <class T, class Real>
struct AdaptiveMeanGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Extent bins;
  const T* dy;
  Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    const Extent map = shape.extents[0];
    // The bins that cover a pixel follow the same rule with the two sides swapped.
    const Bin rows = Bin::of(at.y, map.height, bins.height);
    const Bin columns = Bin::of(at.x, map.width, bins.width);
    Value total(0);
    for (int row = rows.begin; row < rows.end; ++row) {
      for (int column = columns.begin; column < columns.end; ++column) {
        const int area =
            Bin::of(row, bins.height, map.height).length() * Bin::of(column, bins.width, map.width).length();
        total +=
            at.read(dy, at.image * bins.area() + Index{row} * bins.width + column) * Value(1 / static_cast<Real>(area));
      }
    }
    at.add(dx, total);
  }
};

}  // namespace pomona::math
