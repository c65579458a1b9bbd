// Max and mean pooling. Gradients gather from the windows that cover a pixel, so no two places write one element.
#pragma once

#include "pomona/math/scalar.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

struct Span {
  int begin, end;

  POMONA_HD int length() const { return end - begin; }
};

/// `windows` windows over the first `side` cells of one axis. Adaptive window i is [floor(i * side / windows),
/// ceil((i + 1) * side / windows)). Otherwise they are ResNet's: three wide, at every second cell.
struct PoolAxis {
  int side, windows;
  bool adaptive;

  POMONA_HD Span cells_of(int window) const {
    if (adaptive) return {window * side / windows, divide_up((window + 1) * side, windows)};
    return {at_least(2 * window - 1, 0), at_most(2 * window + 2, side)};
  }

  POMONA_HD Span windows_over(int cell) const {
    if (adaptive) return {cell * windows / side, at_most(divide_up((cell + 1) * windows, side), windows)};
    return {cell / 2, at_most((cell + 1) / 2 + 1, windows)};
  }
};

struct PoolWindows {
  Extent map;
  PoolAxis down, across;

  /// `visit(input pixel, its number in the window)`; returns the window's area.
  template <class Visit>
  POMONA_HD int for_each_cell(Position window, Visit&& visit) const {
    const Span rows = down.cells_of(window.y);
    const Span columns = across.cells_of(window.x);
    int number = 0;
    for (Index y = rows.begin; y < rows.end; ++y) {
      for (int x = columns.begin; x < columns.end; ++x) visit(window.image * map.area() + y * map.width + x, number++);
    }
    return number;
  }

  /// `visit(output pixel, the cell's number in that window, the window's area)`.
  template <class Visit>
  POMONA_HD void for_each_window(Position cell, Visit&& visit) const {
    const Span over_row = down.windows_over(cell.y);
    const Span over_column = across.windows_over(cell.x);
    for (int y = over_row.begin; y < over_row.end; ++y) {
      for (int x = over_column.begin; x < over_column.end; ++x) {
        const Span rows = down.cells_of(y);
        const Span columns = across.cells_of(x);
        visit((Index{cell.image} * down.windows + y) * across.windows + x,
              (cell.y - rows.begin) * columns.length() + cell.x - columns.begin, rows.length() * columns.length());
      }
    }
  }
};

/// As in PyTorch, the first of equal values takes the gradient.
template <class T>
struct MaxPool {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  PoolWindows windows;
  const T* x;
  T* y;
  T* winners;  ///< Each maximum's number in its window. Null when no gradient is wanted.

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    Value best(0);
    Value winner(0);
    windows.for_each_cell(at, [&](Index pixel, int number) {
      const Value value = at.read(x, pixel);
      if (number == 0) best = value;
      winner = select(value > best, Value(static_cast<float>(number)), winner);
      best = at_least(best, value);
    });
    at.write(y, best);
    if (winners) at.write(winners, winner);
  }
};

template <class T, class Real>
struct MeanPool {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  PoolWindows windows;
  const T* x;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    typename At::Value total(0);
    const int area = windows.for_each_cell(at, [&](Index pixel, int /*number*/) { total += at.read(x, pixel); });
    at.write(y, total / typename At::Value(static_cast<Real>(area)));
  }
};

template <class T, class Real>
struct PoolGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  PoolWindows windows;
  const T* winners;  ///< Null for a mean.
  const T* dy;
  Sink<T> dx;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    Value total(0);
    windows.for_each_window(at, [&](Index window, int number, int area) {
      const Value gradient = at.read(dy, window);
      total += winners ? select(at.read(winners, window) == Value(static_cast<Real>(number)), gradient, Value(0))
                       : gradient * Value(1 / static_cast<Real>(area));
    });
    at.add(dx, total);
  }
};

}  // namespace pomona::math
