// One functor for each traversal. On whole-number inputs their results are exact, whatever the order of the sums.
#pragma once

#include <cstdint>
#include <type_traits>

#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::test {

/// Adds, so that an item visited twice shows.
struct AddIndex {
  static constexpr auto traversal = math::Traversal::items;

  Index count;
  float* values;

  POMONA_HD void operator()(Index i) const { values[i] += static_cast<float>(i); }
};

/// Uses every element type, every part of the place and every operation on values.
template <class T>
struct MixPixels {
  static constexpr auto traversal = math::Traversal::pixels;
  /// Lanes that read only float, as a CPU's do, are given the same numbers as floats.
  using Byte = std::conditional_t<std::is_same_v<T, float>, float, std::uint8_t>;

  Shape shape;
  const T* map;
  const Byte* bytes;
  const float* per_channel;
  math::Sink<T> sink;
  float* wide;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    using math::exp, math::select, math::sqrt;
    const Value a = at.read(map);
    const Value b = at.read(per_channel, 0);
    Value mixed = select(a < b, Value(1), Value(0)) + select(a > b, Value(2.0F), Value(0)) +
                  select(a <= b, Value(4.0), Value(0)) - select(a >= b, Value(8), Value(0));
    mixed += select(a == b, exp(a - b), -a) * sqrt(b * b) / Value(2);
    mixed *= Value(4);
    mixed /= Value(2);
    mixed -= at.read(bytes);
    at.add(sink, mixed);
    at.write(wide, mixed + Value(((at.level * 4 + at.image) * 64 + at.y) * 64 + at.x));
  }
};

/// Term t sums map * (t + 1) + x + y.
template <class T, int term_count, int lane_limit = 64>
struct SumMoments {
  static constexpr auto traversal = math::Traversal::sum_over_pixels;
  static constexpr int terms = term_count;
  static constexpr int most_lanes = lane_limit;

  Shape shape;
  const T* map;
  float* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value (&sums)[terms]) const {
    using Value = typename At::Value;
    POMONA_UNROLL
    for (int term = 0; term < terms; ++term) sums[term] += at.read(map) * Value(term + 1) + Value(at.x + at.y);
  }
};

template <class T>
struct SumRows {
  static constexpr auto traversal = math::Traversal::sum_over_channels;
  static constexpr int terms = 2;

  Shape shape;
  const T* map;
  float* results;  ///< [pixel][term]

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value (&sums)[terms]) const {
    sums[0] += at.read(map);
    sums[1] += at.read(map) * at.read(map) + typename At::Value(at.x);
  }

  POMONA_HD void finish(Index pixel, const float (&totals)[terms]) const {
    for (int term = 0; term < terms; ++term) results[pixel * terms + term] += totals[term];
  }
};

/// Group g is the run of values from starts[g] up to starts[g + 1].
struct SumRuns {
  static constexpr auto traversal = math::Traversal::sum_over_groups;
  static constexpr int terms = 2;

  int groups;
  const int* starts;
  const float* values;
  float* results;  ///< [group][term]

  POMONA_HD int length(int group) const { return starts[group + 1] - starts[group]; }

  POMONA_HD void operator()(int group, int i, float (&sums)[terms]) const {
    sums[0] += values[starts[group] + i];
    sums[1] += 1;
  }

  POMONA_HD void finish(int group, const float (&totals)[terms]) const {
    for (int term = 0; term < terms; ++term) results[group * terms + term] += totals[term];
  }
};

}  // namespace pomona::test
