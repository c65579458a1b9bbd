// Kernels that build and scale feature pyramids.
#pragma once

#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// Index i of the result reads index floor(i * source / result) of the source.
struct NearestRatio {
  Extent source, result;

  POMONA_HD Position nearest(Position at) const {
    return {0, at.image, at.y * source.height / result.height, at.x * source.width / result.width};
  }
};

template <class T>
struct Nearest {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Shape source_shape;
  NearestRatio ratio;
  const T* x;
  Sink<T> y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.add(y, at.read(x, source_shape.pixel(ratio.nearest(at))));
  }
};

template <class T>
struct NearestGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Shape result_shape;
  NearestRatio ratio;
  const T* dy;
  Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const auto [from, to] = ratio;
    const int bottom = divide_up((at.y + 1) * to.height, from.height);
    const int right = divide_up((at.x + 1) * to.width, from.width);
    typename At::Value total(0);
    for (int y = divide_up(at.y * to.height, from.height); y < bottom; ++y) {
      for (int x = divide_up(at.x * to.width, from.width); x < right; ++x) {
        total += at.read(dy, result_shape.pixel(Position{0, at.image, y, x}));
      }
    }
    at.add(dx, total);
  }
};

template <class T>
struct PerLevel {
  T of[Shape::max_levels];
};

template <class T>
struct StackLevels {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  PerLevel<const T*> maps;
  T* pyramid;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.write(pyramid, at.read(maps.of[at.level], at.pixel - shape.first_pixel(at.level)));
  }
};

/// y = x * its level's scale. Given dy for x, it is its own input gradient.
template <class Real>
struct ScaleLevels {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  const Real* x;
  PerLevel<const Real*> scales;
  Sink<Real> y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.add(y, at.read(x) * typename At::Value(*scales.of[at.level]));
  }
};

/// Totals each level's partial sums of x * dy.
template <class Real>
struct LevelScaleGradients {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  int groups;
  Shape shape;
  const Real* partials;
  PerLevel<Sink<Real>> d_scales;

  POMONA_HD int length(int level) const { return shape.batch * Chunk::per_plane(shape, level) * shape.channels; }
  POMONA_HD void operator()(int level, int i, Real* sums) const {
    sums[0] += partials[Chunk::before(shape, level * shape.batch) * shape.channels + i];
  }
  POMONA_HD void finish(int level, const Real* totals) const { d_scales.of[level].add(0, totals[0]); }
};

}  // namespace pomona::math
