// Linear filters: each output is a weighted sum of the inputs at fixed offsets from it.
#pragma once

#include <cmath>
#include <vector>

#include "pomona/data/corruptions/plane.hpp"

namespace pomona::corruptions {

/// What lies beyond the side `abc`.
enum class Edge {
  repeat,             ///< aaa|abc|ccc
  mirror,             ///< cba|abc|cba
  mirror_about_last,  ///< bcb|abc|bab
};

inline int inside(int position, int length, Edge edge) {
  if (position >= 0 && position < length) return position;
  if (edge == Edge::repeat) return std::clamp(position, 0, length - 1);
  const int repeated = edge == Edge::mirror ? 1 : 0;
  return inside(position < 0 ? -position - repeated : 2 * (length - 1) + repeated - position, length, edge);
}

struct Tap {
  int down = 0;
  int right = 0;
  float weight = 0;
};

using Filter = std::vector<Tap>;

inline Filter normalized(Filter filter) {
  double sum = 0;
  for (const Tap& tap : filter) sum += tap.weight;
  for (Tap& tap : filter) tap.weight = static_cast<float>(tap.weight / sum);
  return filter;
}

inline float bell(double distance, double deviation) {
  return static_cast<float>(std::exp(-distance * distance / (2 * deviation * deviation)));
}

/// A radius of zero leaves that axis alone.
inline Filter gaussian(double deviation, int radius_down, int radius_right) {
  Filter filter;
  for (int down = -radius_down; down <= radius_down; ++down) {
    for (int right = -radius_right; right <= radius_right; ++right) {
      filter.push_back({down, right, bell(std::hypot(down, right), deviation)});
    }
  }
  return normalized(filter);
}

/// Some rows of a picture as floats, with a margin all round, so that a filter's inner loop meets no edge.
template <class Picture>
class Band {
 public:
  static constexpr int rows = 64;

  Band(const Picture& picture, const Filter& filter, Edge edge) : picture_(picture), filter_(filter), edge_(edge) {
    for (const Tap& tap : filter) {
      margin_y_ = std::max(margin_y_, std::abs(tap.down));
      margin_x_ = std::max(margin_x_, std::abs(tap.right));
    }
    stride_ = Index{channels} * (picture.width + 2 * margin_x_) + block;
    values_.resize(stride_ * (rows + 2 * margin_y_));
  }

  /// Filters the rows from `top` on into `result`.
  void apply(int top, Picture& result) {
    const int count = std::min(rows, picture_.height - top);
    for (int y = -margin_y_; y < count + margin_y_; ++y) load(inside(top + y, picture_.height, edge_), row(y));
    const int length = channels * picture_.width;
    for (int first = 0; first < length; first += block) {
      for (int y = 0; y < count; ++y) {
        store(sums_at(row(y) + first).data(), std::min(block, length - first), result.pixel(top + y, 0) + first);
      }
    }
  }

 private:
  static constexpr int channels = channels_of<Picture>;
  /// As many sums as stay in registers while the taps go by.
  static constexpr int block = 64;

  float* row(int y) { return values_.data() + (y + margin_y_) * stride_ + Index{channels} * margin_x_; }

  void load(int y, float* to) const {
    const auto* from = picture_.pixel(y, 0);
    const int width = picture_.width;
#pragma omp simd
    for (int i = 0; i < channels * width; ++i) to[i] = from[i];
    for (int step = 1; step <= margin_x_; ++step) {
      for (const int x : {-step, width - 1 + step}) {
        std::copy_n(picture_.pixel(y, inside(x, width, edge_)), channels, to + Index{channels} * x);
      }
    }
  }

  std::array<float, block> sums_at(const float* centre) const {
    std::array<float, block> sums{};
    for (const Tap& tap : filter_) {
      const float* from = centre + tap.down * stride_ + Index{channels} * tap.right;
      POMONA_UNROLL
      for (int i = 0; i < block / 2; ++i) {
        sums[i] += tap.weight * from[i];
        sums[block / 2 + i] += tap.weight * from[block / 2 + i];
      }
    }
    return sums;
  }

  const Picture& picture_;
  const Filter& filter_;
  Edge edge_;
  int margin_y_ = 0;
  int margin_x_ = 0;
  Index stride_ = 0;
  std::vector<float> values_;
};

template <class Picture>
Picture filtered(const Picture& picture, const Filter& filter, Edge edge) {
  constexpr int rows = Band<Picture>::rows;
  Picture result = Picture::black(picture.size());
  cpu::parallel_ranges(divide_up(picture.height, rows), picture.size().area(), [&](Index begin, Index end) {
    Band<Picture> band(picture, filter, edge);
    for (Index i = begin; i < end; ++i) band.apply(static_cast<int>(i) * rows, result);
  });
  return result;
}

}  // namespace pomona::corruptions
