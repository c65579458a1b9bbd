// Walks over pixels in memory order with one division a row, instead of one a pixel.
#pragma once

#include <algorithm>

#include "pomona/core/shape.hpp"

namespace pomona::cpu {

/// Calls `visit(position, pixel, length)` for runs of at most `longest` pixels of one row that cover [begin, end).
template <class Visit>
void for_each_run(const Shape& shape, Index begin, Index end, Index longest, Visit&& visit) {
  for (Index pixel = begin; pixel < end;) {
    Position at = shape.position(pixel);
    const Index row_end = std::min(end, pixel + shape.extents[at.level].width - at.x);
    while (pixel < row_end) {
      const auto length = static_cast<int>(std::min(longest, row_end - pixel));
      visit(at, pixel, length);
      pixel += length;
      at.x += length;
    }
  }
}

}  // namespace pomona::cpu
