// The source pixels under a filter. In NHWC each row of a window is one contiguous run of taps * channels elements, so
// away from the left and right edges it can be multiplied where it lies.
#pragma once

#include <algorithm>

#include "pomona/cpu/simd.hpp"
#include "pomona/math/conv.hpp"

namespace pomona::cpu {

template <class Real>
struct Window {
  const Real* source;
  Index corner;     ///< The top-left element's offset, which may lie in the padding.
  Index row_pitch;  ///< Elements from one row of the source to the next.
  int first_row, end_row;
  int first_element, end_element;  ///< The part of each run that lies inside the source.

  /// The window of place (at.y, at.x) of a phase.
  static Window of(const Real* source, const Shape& shape, Position at, const math::PhaseAxis& down,
                   const math::PhaseAxis& across) {
    const Extent extent = shape.extents[at.level];
    at.y = at.y * down.stride + down.offset;
    at.x = at.x * across.stride + across.offset;
    return {source,
            shape.pixel(at) * shape.channels,
            Index{extent.width} * shape.channels,
            std::max(0, -at.y),
            std::min(down.taps, extent.height - at.y),
            std::max(0, -at.x) * shape.channels,
            std::min(across.taps, extent.width - at.x) * shape.channels};
  }

  bool has_row(int row) const { return row >= first_row && row < end_row; }
  const Real* element(int row, int offset) const { return source + (corner + row * row_pitch + offset); }

  /// Copies `count` elements of a row's run from `first` on, with zeros for padding.
  void copy(int row, int first, int count, Real* to) const {
    const int begin = has_row(row) ? std::clamp(first_element - first, 0, count) : count;
    const int end = std::clamp(end_element - first, begin, count);
    std::fill(to, to + begin, Real(0));
    std::fill(to + end, to + count, Real(0));
    if (begin == end) return;
    const Real* from = element(row, first + begin);
    for_each_lanes<Real>(end - begin, [&]<class Lanes>(Lanes /*lanes*/, int i) {
      Lanes::store(to + begin + i, Lanes::load(from + i));
    });
  }
};

}  // namespace pomona::cpu
