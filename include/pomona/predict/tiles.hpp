// Covering a photo with overlapping tiles.
#pragma once

#include <ranges>

#include "pomona/data/resize.hpp"

namespace pomona {

/// A tile covers [start, start + its length), and answers for the part [own_begin, own_end) that is nearest its middle.
struct TileSpan {
  int start;
  int own_begin, own_end;
};

/// Tiles of one length, spread evenly along a side.
struct EvenSpread {
  int side = 0, length = 0, gaps = 0;

  int start(Index i) const { return i == 0 ? 0 : static_cast<int>(i * (side - length) / gaps); }
  int seam_before(int i) const { return i == 0 ? 0 : i > gaps ? side : (start(i - 1) + length + start(i)) / 2; }
  TileSpan operator()(int i) const { return {start(i), seam_before(i), seam_before(i + 1)}; }
};

using TileSpans = std::ranges::transform_view<std::ranges::iota_view<int, int>, EvenSpread>;

/// The fewest tiles that overlap by at least `overlap`.
inline TileSpans tile_spans(int side, int length, int overlap) {
  const int gaps = side <= length ? 0 : divide_up(side - length, length - overlap);
  return {std::ranges::iota_view<int, int>(0, gaps + 1), EvenSpread{side, length, gaps}};
}

/// Tiles of one size, numbered row by row.
struct Tiling {
  Extent tile;    ///< In the photo's pixels.
  Extent scaled;  ///< A tile as the network sees it.
  TileSpans rows, columns;

  static Tiling whole(Extent photo, Extent scaled) {
    return {photo, scaled, tile_spans(photo.height, photo.height, 0), tile_spans(photo.width, photo.width, 0)};
  }

  /// Squares that are `side` pixels once scaled, or less where the photo ends first. `overlap` is a share of a side.
  static Tiling at_scale(Extent photo, double scale, int side, double overlap) {
    const int length = std::max(1, static_cast<int>(std::lround(side / scale)));
    const auto shared = static_cast<int>(overlap * length);
    const Extent tile{std::min(length, photo.height), std::min(length, photo.width)};
    return {tile, scaled_size(tile, static_cast<double>(side) / length), tile_spans(photo.height, length, shared),
            tile_spans(photo.width, length, shared)};
  }

  Index count() const { return std::ssize(rows) * std::ssize(columns); }
  TileSpan row(Index index) const { return rows[index / std::ssize(columns)]; }
  TileSpan column(Index index) const { return columns[index % std::ssize(columns)]; }

  Rectangle operator[](Index index) const {
    const int left = column(index).start, top = row(index).start;
    return {left, top, left + tile.width, top + tile.height};
  }

  /// How far the box's centre lies inside the part that a tile answers for. Negative outside it.
  float depth(Index index, const Box& box) const {
    const auto along = [](const TileSpan& span, float centre) {
      return std::min(centre - static_cast<float>(span.own_begin), static_cast<float>(span.own_end) - centre);
    };
    return std::min(along(row(index), box.centre_y()), along(column(index), box.centre_x()));
  }

  /// Whether the box reaches an edge of its tile beyond which the photo goes on.
  bool cuts(Index index, const Box& box) const {
    const auto along = [](const TileSpan& span, int length, int side, float begin, float end) {
      const float margin = 0.05F * (end - begin);
      return (span.start > 0 && begin - margin < static_cast<float>(span.start)) ||
             (span.start + length < side && end + margin > static_cast<float>(span.start + length));
    };
    return along(row(index), tile.height, rows.back().own_end, box.y1, box.y2) ||
           along(column(index), tile.width, columns.back().own_end, box.x1, box.x2);
  }
};

}  // namespace pomona
