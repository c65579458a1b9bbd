// The source pixels under a filter. In NHWC each row of a window is one contiguous run of taps * channels elements, so
// away from the left and right edges it can be multiplied where it lies.
#pragma once

#include <algorithm>

#include "pomona/math/conv.hpp"

namespace pomona::cpu {

/// The windows of a run of neighbouring places in one row of a phase, numbered from 0.
template <class Real>
class Windows {
 public:
  Windows(const Real* source, const Shape& shape, Position first, int count, const math::PhaseAxis& down,
          const math::PhaseAxis& across)
      : source_(source),
        extent_(shape.extents[first.level]),
        channels_(shape.channels),
        top_(first.y * down.stride + down.offset),
        left_(first.x * across.stride + across.offset),
        stride_(across.stride),
        corner_(shape.pixel({first.level, first.image, top_, left_}) * channels_) {
    const auto places_left_of = [&](int x) { return std::clamp(divide_up(x - left_, stride_), 0, count); };
    first_whole = places_left_of(0);
    end_whole = std::max(first_whole, places_left_of(extent_.width - across.taps + 1));
  }

  /// The windows between these cross neither edge.
  int first_whole, end_whole;

  bool has_row(int row) const { return top_ + row >= 0 && top_ + row < extent_.height; }

  const Real* element(int window, int row, Index offset = 0) const {
    return source_ + (corner_ + (Index{row} * extent_.width + Index{window} * stride_) * channels_ + offset);
  }

  /// Copies `count` elements of a row's run from `first` on, with zeros for padding.
  void copy(int window, int row, Index first, Index count, Real* to) const {
    const Index x = left_ + window * stride_;
    const Index begin = has_row(row) ? std::clamp<Index>(-x * channels_ - first, 0, count) : count;
    const Index end = std::clamp((extent_.width - x) * channels_ - first, begin, count);
    std::fill(to, to + begin, Real(0));
    if (begin < end) std::copy_n(element(window, row, first + begin), end - begin, to + begin);
    std::fill(to + end, to + count, Real(0));
  }

 private:
  const Real* source_;
  Extent extent_;
  Index channels_;
  int top_, left_, stride_;
  Index corner_;
};

}  // namespace pomona::cpu
