// Separable resampling: each output row blends a few input rows, and each output column a few input columns.
#pragma once

#include <cmath>
#include <vector>

#include "pomona/data/corruptions/plane.hpp"

namespace pomona::corruptions {

template <int terms>
struct Blend {
  int sources[terms] = {};
  float weights[terms] = {};
};

/// One Blend for each output row or column.
template <int terms>
using Axis = std::vector<Blend<terms>>;

/// An Image's levels are rounded to the nearest.
template <class Picture, int row_terms, int column_terms>
Picture resampled(const Picture& picture, const Axis<row_terms>& rows, const Axis<column_terms>& columns) {
  constexpr int channels = channels_of<Picture>;
  constexpr float rounding = std::is_same_v<Picture, Image> ? 0.5F : 0;
  Picture result = Picture::black({static_cast<int>(rows.size()), static_cast<int>(columns.size())});
  for_each_row(result.size(), [&](int y) {
    const int length = channels * picture.width;
    std::vector<float> scratch(length + channels * columns.size(), rounding);
    float* const blended = scratch.data();
    for (int term = 0; term < row_terms; ++term) {
      const auto* from = picture.pixel(rows[y].sources[term], 0);
      const float weight = rows[y].weights[term];
#pragma omp simd
      for (int i = 0; i < length; ++i) blended[i] += weight * static_cast<float>(from[i]);
    }
    float* out = blended + length;
    for (const Blend<column_terms>& column : columns) {
      POMONA_UNROLL
      for (int c = 0; c < channels; ++c) {
        float sum = 0;
        POMONA_UNROLL
        for (int term = 0; term < column_terms; ++term) {
          sum += column.weights[term] * blended[channels * column.sources[term] + c];
        }
        *out++ = sum;
      }
    }
    store(blended + length, channels * result.width, result.pixel(y, 0));
  });
  return result;
}

/// Output i lies at i * step on a side of `length` inputs.
inline Axis<2> linear_axis(int length, int outputs, double step) {
  Axis<2> axis;
  for (int i = 0; i < outputs; ++i) {
    const int before = static_cast<int>(i * step);
    const auto share = static_cast<float>(i * step - before);
    axis.push_back({{std::min(before, length - 1), std::min(before + 1, length - 1)}, {1 - share, share}});
  }
  return axis;
}

/// Outputs [first, first + count) of OpenCV's INTER_CUBIC, from a side of `from` pixels to one of `to`.
inline Axis<4> cubic_axis(int from, int to, int first, int count) {
  const auto weight = [](double distance) {
    constexpr double a = -0.75;
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : ((distance - 5) * distance + 8) * distance * a - 4 * a;
  };
  Axis<4> axis(count);
  for (int i = 0; i < count; ++i) {
    const double position = (first + i + 0.5) * from / to - 0.5;
    for (int term = 0; term < 4; ++term) {
      const int source = static_cast<int>(std::floor(position)) - 1 + term;
      axis[i].sources[term] = std::clamp(source, 0, from - 1);
      axis[i].weights[term] = static_cast<float>(weight(std::abs(position - source)));
    }
  }
  return axis;
}

// Where a pixel's centre lies on a cell's border, rounding decides. So these two repeat Pillow's very arithmetic.

inline Axis<1> nearest_axis(int from, int to) {
  const double step = static_cast<double>(from) / to;
  Axis<1> axis(to);
  double position = step / 2;
  for (Blend<1>& blend : axis) {
    blend = {{static_cast<int>(position)}, {1}};
    position += step;
  }
  return axis;
}

/// The mean of the pixels whose centres lie in each cell, which must be under five pixels wide.
inline Axis<5> box_axis(int from, int to) {
  const double cell = static_cast<double>(from) / to;
  const auto border = [](double position) { return static_cast<int>(std::floor(position + 0.5)); };
  Axis<5> axis(to);
  for (int i = 0; i < to; ++i) {
    const volatile double centre = (i + 0.5) * cell;  // Volatile, so that it is never fused into the sums below.
    const int end = std::min(border(centre + cell / 2), from);
    int count = 0;
    for (int source = border(centre - cell / 2); source < end; ++source) {
      const double offset = (source - centre + 0.5) * (1 / cell);
      if (offset > -0.5 && offset <= 0.5) axis[i].sources[count++] = source;
    }
    std::fill_n(axis[i].weights, count, 1 / static_cast<float>(count));
  }
  return axis;
}

}  // namespace pomona::corruptions
