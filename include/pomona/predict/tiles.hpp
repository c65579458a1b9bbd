// Covering a photo's side with overlapping tiles.
#pragma once

#include <vector>

#include "pomona/core/portable.hpp"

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

}  // namespace pomona
