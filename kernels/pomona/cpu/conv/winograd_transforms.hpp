// Winograd's F(4x4, 3x3): a 4x4 tile of results from 36 products instead of 144 (Lavin and Gray, arXiv 1509.09308).
//
//     results = A' [(G filter G') . (B' source B)] A          filter gradient = G' [(A dy A') . (B' source B)] G
//
// The polynomials are evaluated at 0, +-2/3, +-3/2 and infinity. These points magnify a rounding error 4.8 times in
// root mean square, where the usual 0, +-1, +-2 magnify it 10.8 times.
#pragma once

#include <array>

#include "pomona/cpu/threads.hpp"
#include "pomona/cpu/tile_product.hpp"
#include "pomona/math/conv.hpp"

namespace pomona::cpu::winograd {

inline constexpr int tile_side = 4;
inline constexpr int source_side = 6;
/// The places in a transformed tile. Each is a matrix product of its own.
inline constexpr int points = source_side * source_side;

inline constexpr double a = 2.0 / 3;
inline constexpr double b = 1 / a;
inline constexpr double a_weight = 1 / (2 * a * a * (a * a - b * b));
inline constexpr double b_weight = 1 / (2 * b * b * (b * b - a * a));

template <class Value>
[[gnu::always_inline]] inline Value times(double factor, Value x) {
  return Value(factor) * x;
}

/// B'
struct SourceTransform {
  static constexpr int inputs = 6, outputs = 6;

  template <class Value>
  static std::array<Value, outputs> of(const std::array<Value, inputs>& d) {
    const Value even_a = d[4] - times(b * b, d[2]), odd_a = d[3] - times(b * b, d[1]);
    const Value even_b = d[4] - times(a * a, d[2]), odd_b = d[3] - times(a * a, d[1]);
    return {d[0] + d[4] - times(a * a + b * b, d[2]),
            even_a + times(a, odd_a),
            even_a - times(a, odd_a),
            even_b + times(b, odd_b),
            even_b - times(b, odd_b),
            d[1] + d[5] - times(a * a + b * b, d[3])};
  }
};

/// G
struct FilterTransform {
  static constexpr int inputs = 3, outputs = 6;

  template <class Value>
  static std::array<Value, outputs> of(const std::array<Value, inputs>& g) {
    const Value even_a = times(a_weight, g[0]) + times(a_weight * a * a, g[2]), odd_a = times(a_weight * a, g[1]);
    const Value even_b = times(b_weight, g[0]) + times(b_weight * b * b, g[2]), odd_b = times(b_weight * b, g[1]);
    return {g[0], even_a + odd_a, even_a - odd_a, even_b + odd_b, even_b - odd_b, g[2]};
  }
};

/// A'
struct ResultTransform {
  static constexpr int inputs = 6, outputs = 4;

  template <class Value>
  static std::array<Value, outputs> of(const std::array<Value, inputs>& m) {
    const Value even_a = m[1] + m[2], odd_a = m[1] - m[2];
    const Value even_b = m[3] + m[4], odd_b = m[3] - m[4];
    return {m[0] + even_a + even_b, times(a, odd_a) + times(b, odd_b), times(a * a, even_a) + times(b * b, even_b),
            m[5] + times(a * a * a, odd_a) + times(b * b * b, odd_b)};
  }
};

/// A
struct ResultGradientTransform {
  static constexpr int inputs = 4, outputs = 6;

  template <class Value>
  static std::array<Value, outputs> of(const std::array<Value, inputs>& y) {
    const Value even_a = y[0] + times(a * a, y[2]), odd_a = times(a, y[1]) + times(a * a * a, y[3]);
    const Value even_b = y[0] + times(b * b, y[2]), odd_b = times(b, y[1]) + times(b * b * b, y[3]);
    return {y[0], even_a + odd_a, even_a - odd_a, even_b + odd_b, even_b - odd_b, y[3]};
  }
};

/// G'
struct FilterGradientTransform {
  static constexpr int inputs = 6, outputs = 3;

  template <class Value>
  static std::array<Value, outputs> of(const std::array<Value, inputs>& m) {
    const Value even_a = times(a_weight, m[1] + m[2]), even_b = times(b_weight, m[3] + m[4]);
    return {m[0] + even_a + even_b, times(a_weight * a, m[1] - m[2]) + times(b_weight * b, m[3] - m[4]),
            m[5] + times(a * a, even_a) + times(b * b, even_b)};
  }
};

/// Transforms a square down and then across. `read(i)` and `write(i, value)` number its places row by row.
template <class Transform, class Read, class Write>
[[gnu::always_inline]] inline void transform(Read&& read, Write&& write) {
  using Value = decltype(read(0));
  constexpr int inputs = Transform::inputs;
  std::array<Value, inputs> halfway[Transform::outputs];
  POMONA_UNROLL
  for (int x = 0; x < inputs; ++x) {
    std::array<Value, inputs> column;
    POMONA_UNROLL
    for (int y = 0; y < inputs; ++y) column[y] = read(y * inputs + x);
    const auto result = Transform::of(column);
    POMONA_UNROLL
    for (int y = 0; y < Transform::outputs; ++y) halfway[y][x] = result[y];
  }
  POMONA_UNROLL
  for (int y = 0; y < Transform::outputs; ++y) {
    const auto result = Transform::of(halfway[y]);
    POMONA_UNROLL
    for (int x = 0; x < Transform::outputs; ++x) write(y * Transform::outputs + x, result[x]);
  }
}

/// A map's tiles, numbered like the pixels of a smaller map.
inline Shape tiles_of(const Shape& shape) { return shape.strided(tile_side); }

/// Transforms the tiles of one map.
template <class Transform, class T, class Real>
class MapTiles {
 public:
  /// It takes the thread's scratch buffer of this slot.
  MapTiles(const Shape& shape, const T* map, int slot)
      : shape_(shape), map_(map), zeros_(thread_scratch<T>(slot, shape.channels)) {
    std::fill_n(zeros_, shape.channels, T{});
  }

  /// Writes `count` channels, from `first` on, for each point.
  [[gnu::flatten, gnu::noinline]] void operator()(Index tile, int first, int count, Real* to, Index point_pitch) const {
    constexpr int side = Transform::inputs;
    constexpr int margin = (side - tile_side) / 2;
    const Position at = tiles_.position(tile);
    const int top = at.y * tile_side - margin;
    const int left = at.x * tile_side - margin;
    const Extent extent = shape_.extents[at.level];
    const Index channels = shape_.channels;
    const Index corner = shape_.pixel({at.level, at.image, top, left});
    const T* pixels[side * side];
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const bool inside = extent.contains(top + y, left + x);
        pixels[y * side + x] = first + (inside ? map_ + (corner + Index{y} * extent.width + x) * channels : zeros_);
      }
    }
    using Lanes = VectorLanes<Real>;
    if constexpr (margin == 0) {
      // Only a gradient can have fewer channels than a vector.
      for (int channel = 0; count < Lanes::count && channel < count; ++channel) {
        transform<Transform>([&](int i) { return static_cast<Real>(pixels[i][channel]); },
                             [&](int point, Real value) { to[point * point_pitch + channel] = value; });
      }
      if (count < Lanes::count) return;
    }
    for (int whole = 0; whole < count; whole += Lanes::count) {
      // A last, partial vector overlaps the one before it.
      const Index channel = std::min(whole, count - Lanes::count);
      const Index next_tile = channel + tile_side * channels;
      transform<Transform>(
          [&](int i) {
            if (i % side >= side - tile_side) __builtin_prefetch(pixels[i] + next_tile, 0, 2);
            return Lanes::load(pixels[i] + channel);
          },
          [&](int point, auto value) { Lanes::store(to + point * point_pitch + channel, value); });
    }
  }

 private:
  Shape shape_;
  Shape tiles_ = tiles_of(shape_);
  const T* map_;
  T* zeros_;
};

}  // namespace pomona::cpu::winograd
