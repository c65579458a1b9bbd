// The register tile at the heart of every dense convolution pass: a few rows, whose elements are broadcast, times a
// packed panel a few vectors wide. It is bound by multiply-adds.
#pragma once

#include <algorithm>
#include <type_traits>

#include "pomona/cpu/simd.hpp"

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

template <class Real, int vectors>
struct Tile {
  using Lanes = VectorLanes<Real>;
  using Vector = typename Lanes::Value;
  static constexpr int rows = tile_rows(vectors);
  static constexpr Index width = Index{vectors} * Lanes::count;

  Vector sums[rows][vectors];

  /// Starts from a [rows][width] matrix, or from zero if it is null.
  [[gnu::always_inline]] explicit Tile(const Real* start) {
    for_each_sum([&](Vector& sum, Index offset) { sum = start ? Lanes::load(start + offset) : Vector(0); });
  }

  /// sums[r] += row_starts[r][first + i * step] * panel[i], for each i below `depth`.
  [[gnu::always_inline]] void accumulate(const Real* const* row_starts, Index first, Index step, const Real* panel,
                                         Index depth) {
    const Real* starts[rows];
    POMONA_UNROLL
    for (int r = 0; r < rows; ++r) starts[r] = row_starts[r];
    for (Index i = first; i < first + depth * step; i += step, panel += width) {
      Vector columns[vectors];
      POMONA_UNROLL
      for (Index v = 0; v < vectors; ++v) columns[v] = Lanes::load(panel + v * Lanes::count);
      POMONA_UNROLL
      for (int r = 0; r < rows; ++r) {
        const Vector element(starts[r][i]);
        POMONA_UNROLL
        for (int v = 0; v < vectors; ++v) sums[r][v] = xsimd::fma(element, columns[v], sums[r][v]);
      }
    }
  }

  [[gnu::always_inline]] void store(Real* matrix) {
    for_each_sum([&](Vector& sum, Index offset) { Lanes::store(matrix + offset, sum); });
  }

 private:
  template <class Visit>
  [[gnu::always_inline]] void for_each_sum(Visit&& visit) {
    POMONA_UNROLL
    for (Index r = 0; r < rows; ++r) {
      POMONA_UNROLL
      for (Index v = 0; v < vectors; ++v) visit(sums[r][v], r * width + v * Lanes::count);
    }
  }
};

}  // namespace pomona::cpu
