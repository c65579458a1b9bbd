// Bilinear resizing with half-pixel centres, as PyTorch's `interpolate` does it with align_corners=False.
#pragma once

#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// One axis, resized from `source_side` to `resized_side`.
template <class Real>
struct BilinearAxis {
  int source_side, resized_side;
  Real step;

  static BilinearAxis of(int source_side, int resized_side) {
    return {source_side, resized_side, static_cast<Real>(source_side) / static_cast<Real>(resized_side)};
  }

  struct Blend {
    int first, second;
    Real share;  ///< Of the second.

    template <class Value>
    POMONA_HD Value operator()(Value at_first, Value at_second) const {
      return at_first + (at_second - at_first) * Value(share);
    }
  };

  POMONA_HD Real position(int resized) const {
    return clamp((static_cast<Real>(resized) + Real(0.5)) * step - Real(0.5), Real(0),
                 static_cast<Real>(source_side - 1));
  }

  POMONA_HD Blend blend(int resized) const {
    const auto first = static_cast<int>(position(resized));
    return {first, at_most(first + 1, source_side - 1), position(resized) - static_cast<Real>(first)};
  }

  /// The other way round, for gradients: `visit(resized, weight)` for each place that reads `source`.
  template <class Visit>
  POMONA_HD void for_each_reader(int source, Visit&& visit) const {
    const auto centre = static_cast<Real>(source);
    const int begin = at_least(static_cast<int>((centre - Real(0.5)) / step - Real(0.5)), 0);
    const int end = at_most(static_cast<int>((centre + Real(1.5)) / step + Real(0.5)), resized_side);
    for (int resized = begin; resized < end; ++resized) {
      const Real weight = 1 - std::abs(position(resized) - centre);
      if (weight > 0) visit(resized, weight);
    }
  }
};

template <class Real>
struct Bilinear {
  BilinearAxis<Real> down, across;

  static Bilinear of(Extent source, Extent resized) {
    return {BilinearAxis<Real>::of(source.height, resized.height), BilinearAxis<Real>::of(source.width, resized.width)};
  }

  POMONA_HD bool is_identity() const {
    return down.source_side == down.resized_side && across.source_side == across.resized_side;
  }

  /// The resized map at one of its places.
  template <class At, class T>
  POMONA_HD auto sample(At at, const T* source) const {
    const auto rows = down.blend(at.y);
    const auto columns = across.blend(at.x);
    const auto along = [&](int row) {
      const int start = (at.image * down.source_side + row) * across.source_side;
      return columns(at.read(source, start + columns.first), at.read(source, start + columns.second));
    };
    return rows(along(rows.first), along(rows.second));
  }
};

/// Where a map's channels lie among those of a wider one. A kernel that has one names it `slice`, which a GPU looks for
/// before it chooses its lanes.
struct ChannelSlice {
  int first;
  int channels_in_all;

  bool aligned_to(int lanes) const { return first % lanes == 0 && channels_in_all % lanes == 0; }

  template <class At>
  POMONA_HD At operator()(At at) const {
    at.channel += first;
    at.channels = channels_in_all;
    return at;
  }
};

/// Resizes x into a slice of y, which makes a concatenation free. `shape` has the size of y and the channels of x.
template <class T, class Real>
struct Resize {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Bilinear<Real> bilinear;
  ChannelSlice slice;
  const T* x;
  Sink<T> y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    if (bilinear.is_identity()) return slice(at).add(y, at.read(x));
    slice(at).add(y, bilinear.sample(at, x));
  }
};

/// Each source pixel gathers from its readers, so no two places write the same element.
template <class T, class Real>
struct ResizeGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  Bilinear<Real> bilinear;
  ChannelSlice slice;
  const T* dy;
  Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    if (bilinear.is_identity()) return at.add(dx, slice(at).read(dy));
    Value total(0);
    bilinear.across.for_each_reader(at.x, [&](int x, Real across) {
      Value column(0);
      bilinear.down.for_each_reader(at.y, [&](int y, Real down) {
        const Index row = Index{at.image} * bilinear.down.resized_side + y;
        column += slice(at).read(dy, row * bilinear.across.resized_side + x) * Value(down);
      });
      total += column * Value(across);
    });
    at.add(dx, total);
  }
};

}  // namespace pomona::math
