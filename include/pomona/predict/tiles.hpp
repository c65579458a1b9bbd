// Covering a photo with overlapping tiles.
#pragma once

#include <vector>

#include "pomona/data/resize.hpp"

namespace pomona {

/// A tile covers [start, start + its length), and answers for the part [own_begin, own_end) that is nearest its middle.
struct TileSpan {
  int start;
  int own_begin, own_end;
};

/// The fewest tiles that overlap by at least `overlap`, spread evenly.
inline std::vector<TileSpan> tile_spans(int side, int length, int overlap) {
  if (side <= length) return {{0, 0, side}};
  const int gaps = divide_up(side - length, length - overlap);
  std::vector<TileSpan> spans;
  for (Index i = 0; i <= gaps; ++i) {
    const auto start = static_cast<int>(i * (side - length) / gaps);
    const int seam = spans.empty() ? 0 : (spans.back().start + length + start) / 2;
    if (!spans.empty()) spans.back().own_end = seam;
    spans.push_back({start, seam, side});
  }
  return spans;
}

/// Tiles of one size, numbered row by row.
struct Tiling {
  Extent tile;    ///< In the photo's pixels.
  Extent scaled;  ///< A tile as the network sees it.
  std::vector<TileSpan> rows, columns;

  static Tiling whole(Extent photo, Extent scaled) {
    return {photo, scaled, {{0, 0, photo.height}}, {{0, 0, photo.width}}};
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
  const TileSpan& row(Index index) const { return rows[index / std::ssize(columns)]; }
  const TileSpan& column(Index index) const { return columns[index % std::ssize(columns)]; }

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
