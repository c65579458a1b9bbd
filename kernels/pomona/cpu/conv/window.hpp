// The source pixels under a filter. In NHWC each row of a window is one contiguous run of taps * channels elements, so
// away from the left and right edges it can be multiplied where it lies.
#pragma once

#include <algorithm>

#include "pomona/cpu/simd.hpp"
#include "pomona/math/conv.hpp"

namespace pomona::cpu {

/// Keeps values as they are, whatever their type.
template <class Real>
struct PlainConversion {
  void operator()(const auto* from, int count, auto* to) const { convert<Real>(from, count, to); }

  template <class To>
  void pad(To* to, Index count) const {
    std::fill_n(to, count, To{});
  }
};

/// The windows of a run of neighbouring places in one row of a phase, numbered from 0.
template <class T>
class Windows {
 public:
  Windows(const T* source, const Shape& shape, Position first, int count, const math::PhaseAxis& down,
          const math::PhaseAxis& across, int spare_pixels = 0)
      : source_(source),
        extent_(shape.extents[first.level]),
        channels_(shape.channels),
        top_(first.y * down.stride + down.offset),
        left_(first.x * across.stride + across.offset),
        stride_(across.stride),
        corner_(shape.pixel({first.level, first.image, top_, left_}) * channels_) {
    const auto places_left_of = [&](int x) { return std::clamp(divide_up(x - left_, stride_), 0, count); };
    first_whole = places_left_of(0);
    end_whole = std::max(first_whole, places_left_of(extent_.width - across.taps - spare_pixels + 1));
  }

  /// The windows between these cross neither edge, even with the spare pixels on their right.
  int first_whole, end_whole;

  bool has_row(int row) const { return top_ + row >= 0 && top_ + row < extent_.height; }

  const T* element(int window, int row, Index offset = 0) const {
    return source_ + (corner_ + (Index{row} * extent_.width + Index{window} * stride_) * channels_ + offset);
  }

  /// Copies `count` elements of a row's run from `first` on, through a Conversion, which also says what padding is.
  template <class Conversion, class To>
  void copy(int window, int row, Index first, Index count, const Conversion& conversion, To* to) const {
    const Index x = left_ + window * stride_;
    const Index begin = has_row(row) ? std::clamp<Index>(-x * channels_ - first, 0, count) : count;
    const Index end = std::clamp((extent_.width - x) * channels_ - first, begin, count);
    conversion.pad(to, begin);
    if (begin < end) conversion(element(window, row, first + begin), static_cast<int>(end - begin), to + begin);
    conversion.pad(to + end, count - end);
  }

 private:
  const T* source_;
  Extent extent_;
  Index channels_;
  int top_, left_, stride_;
  Index corner_;
};

}  // namespace pomona::cpu
