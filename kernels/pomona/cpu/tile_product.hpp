// The register tile at the heart of every dense convolution pass: a few rows, whose elements are broadcast, times a
// packed panel a few vectors wide. It is bound by multiply-adds.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "pomona/cpu/dot_products.hpp"

namespace pomona::cpu {

inline constexpr int most_tile_vectors = vector_registers / 8;

/// The tallest tile whose sums fit the registers. Twelve is the limit that the row pointers set.
constexpr int tile_rows(int vectors) { return std::min(12, vector_registers * 3 / 4 / vectors); }

/// Columns cut into panels of whole vectors, as evenly as they go.
template <class Real>
struct Panels {
  static constexpr int lanes = vector_lanes<Real>;
  static constexpr int widest = most_tile_vectors * lanes;
  int columns;

  int count() const { return divide_up(columns, widest); }
  int padded_columns() const { return round_up(columns, lanes); }
  int first(int panel) const { return divide_up(columns, lanes) * panel / count() * lanes; }
  int width(int panel) const { return first(panel + 1) - first(panel); }
  int used(int panel) const { return std::min(width(panel), columns - first(panel)); }

  /// Calls `body` with the panel's width in vectors as a compile-time constant.
  template <int vectors = most_tile_vectors, class Body>
  void with_vectors(int panel, Body&& body) const {
    if (width(panel) == vectors * lanes) return body(std::integral_constant<int, vectors>{});
    if constexpr (vectors > 1) with_vectors<vectors - 1>(panel, body);
  }
};

/// Memory that is needed soon, or none. A tile fetches a little every few steps, since a burst would stall it.
struct Lookahead {
  std::uintptr_t address = 0;
  Index bytes_per_step = 0;

  /// `count` elements from `first` on, over this many steps. They need not exist, and a null array has none.
  template <class T>
  static Lookahead over(const T* array, Index first, Index count, Index steps) {
    constexpr Index size = sizeof(T);
    return {reinterpret_cast<std::uintptr_t>(array) + first * size, array ? divide_up(count * size, steps) : 0};
  }

  Lookahead after(Index steps) const { return {address + steps * bytes_per_step, bytes_per_step}; }

  [[gnu::always_inline]] void advance(Index steps) {
    const std::uintptr_t end = address + steps * bytes_per_step;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    for (; address < end; address += cache_line) __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    address = end;
  }
};

/// A panel is [depth][width][group], where a group is the neighbouring operands that one lane multiplies at once.
template <class Operand, int vectors>
struct Tile {
  using Product = DotProduct<Operand>;
  using Sum = typename Product::Sum;
  using Vector = xsimd::batch<Sum>;
  static constexpr int lanes = Vector::size;
  static constexpr int rows = tile_rows(vectors);
  static constexpr Index width = Index{vectors} * lanes;

  Vector sums[rows][vectors];

  /// Starts from a [rows][width] matrix, or from zero if it is null.
  [[gnu::always_inline]] explicit Tile(const Sum* start) {
    for_each_sum([&](Vector& sum, Index row, Index column) {
      sum = start ? Vector::load_unaligned(start + row * width + column) : Vector(0);
    });
  }

  /// sums[r] += the group at row_starts[r][first + i * step] times panel[i], for each i below `depth`.
  [[gnu::always_inline]] void accumulate(const Operand* const* row_starts, Index first, Index step,
                                         const Operand* panel, Index depth, std::span<Lookahead> lookaheads = {}) {
    const Operand* starts[rows];
    POMONA_UNROLL
    for (int r = 0; r < rows; ++r) starts[r] = row_starts[r];
    constexpr Index steps_between_fetches = 16;
    for (Index i = first; depth > 0;) {
      const Index steps = lookaheads.empty() ? depth : std::min(depth, steps_between_fetches);
      depth -= steps;
      for (Lookahead& lookahead : lookaheads) lookahead.advance(steps);
      for (const Index end = i + steps * step; i < end; i += step, panel += width * Product::group) {
        add_products(starts, i, reinterpret_cast<const Sum*>(panel));
      }
    }
  }

  [[gnu::always_inline]] void store(Sum* matrix, Index pitch = width) {
    for_each_sum([&](Vector& sum, Index row, Index column) { sum.store_unaligned(matrix + row * pitch + column); });
  }

  /// Calls `visit(sum, row, column)`.
  template <class Visit>
  [[gnu::always_inline]] void for_each_sum(Visit&& visit) {
    POMONA_UNROLL
    for (Index r = 0; r < rows; ++r) {
      POMONA_UNROLL
      for (Index v = 0; v < vectors; ++v) visit(sums[r][v], r, v * lanes);
    }
  }

 private:
  [[gnu::always_inline]] void add_products(const Operand* const (&starts)[rows], Index offset, const Sum* step) {
    Vector columns[vectors];
    POMONA_UNROLL
    for (Index v = 0; v < vectors; ++v) columns[v] = Vector::load_unaligned(step + v * lanes);
    POMONA_UNROLL
    for (int r = 0; r < rows; ++r) {
      Sum group;
      std::memcpy(&group, starts[r] + offset, sizeof group);
      const Vector element(group);
      POMONA_UNROLL
      for (int v = 0; v < vectors; ++v) sums[r][v] = Product::add(element, columns[v], sums[r][v]);
    }
  }
};

/// Turns a group of rows, `pitch` apart, into one step of a panel. `width` is whole vectors.
template <class Operand>
[[gnu::always_inline]] inline void interleave(const Operand* rows, Index pitch, Index width, Operand* step) {
  constexpr int group = DotProduct<Operand>::group;
  if constexpr (group == 1) {
    convert<Operand>(rows, static_cast<int>(width), step);
  } else {
    using Bits = std::conditional_t<group == 2, std::uint16_t, std::uint8_t>;
    for (Index column = 0; column < width; column += vector_lanes<float>) {
      VectorLanes<float>::Words words{};
      POMONA_UNROLL
      for (int i = 0; i < group; ++i)
        words |= VectorLanes<float>::widen<Bits>(rows + i * pitch + column) << (32 / group * i);
      std::memcpy(static_cast<void*>(step + column * group), &words, sizeof words);
    }
  }
}

}  // namespace pomona::cpu
