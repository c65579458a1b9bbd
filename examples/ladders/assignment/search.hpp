// One object's search on one level, as the lower rungs do it: find the nearest cell, then the nearest after that one,
// and so on nine times.
#pragma once

#include <cfloat>

#include "ladders/assignment/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::assignment {

struct Neighbour {
  float distance = FLT_MAX;  ///< Squared.
  int cell = 0;

  /// No two cells are equal in this order, so the result does not depend on who looks at which.
  POMONA_DEVICE bool operator<(Neighbour other) const {
    return distance < other.distance || (distance == other.distance && cell < other.cell);
  }
};

/// Keeps the nearest of those that it is shown, among those that come after `last`.
struct NearestAfter {
  Neighbour last, nearest;

  POMONA_DEVICE void consider(Neighbour one) {
    if (last < one && one < nearest) nearest = one;
  }
};

/// Cells are numbered row by row within the photo, which may be smaller than its batch's maps.
class Search {
 public:
  POMONA_DEVICE Search(const Assignment& job, Index index)
      : grid_(job.grid), level_(static_cast<int>(index % job.grid.cells.levels)) {
    const Index slot = index / grid_.cells.levels;
    if (!job.objects.filled(slot)) return;
    box_ = job.objects.targets[slot].box;
    valid_ = grid_.valid_cells(level_, job.objects.photo_sizes[job.objects.image_of(slot)]);
  }

  /// None for a slot with no object.
  POMONA_DEVICE int cells() const { return valid_.height * valid_.width; }

  POMONA_DEVICE float distance(int cell) const {
    const float across = static_cast<float>(position(cell).x * grid_.stride(level_)) - box_.centre_x();
    const float down = static_cast<float>(position(cell).y * grid_.stride(level_)) - box_.centre_y();
    return across * across + down * down;
  }

  /// `scan(next)` must show every cell to `next`, which is a NearestAfter.
  template <class Scan>
  POMONA_DEVICE math::AtssCandidates nine_nearest(Scan scan) const {
    math::AtssCandidates found{math::at_most(cells(), int{math::AtssCandidates::most})};
    Neighbour last{-1, 0};
    for (int i = 0; i < found.count; ++i) {
      NearestAfter next{last};
      scan(next);
      last = next.nearest;
      const Position at = position(last.cell);
      found.cells[i] = at.y * grid_.cells.extents[level_].width + at.x;
      found.ious[i] = math::exact_iou(grid_.anchor(at), box_);
    }
    return found;
  }

 private:
  POMONA_DEVICE Position position(int cell) const {
    return Position{level_, 0, cell / valid_.width, cell % valid_.width};
  }

  const math::AnchorGrid& grid_;
  int level_;
  Box box_;
  Extent valid_{0, 0};
};

}  // namespace ladders::assignment
