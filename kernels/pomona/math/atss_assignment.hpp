// Adaptive Training Sample Selection (Zhang et al., CVPR 2020): each object sets its own IoU threshold.
//   1. On every level, its candidates are the nine anchors nearest to its centre.
//   2. Its threshold is the mean plus the deviation of all its candidates' IoUs.
//   3. A candidate is positive if it reaches the threshold and its centre is inside the object.
//   4. An anchor positive for several objects goes to the one that it overlaps most.
// Ties, in distance or in IoU, go to the lower index.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/math/box_overlap.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// One object's candidates on one level, nearest first.
struct AtssCandidates {
  static constexpr int most = 9;
  int count;
  int cells[most];  ///< y * width + x
  float ious[most];
};

/// Step 1, for each object and level.
struct FindAtssCandidates {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  BatchObjects objects;
  AtssCandidates* candidates;  ///< [slot][level]

  POMONA_HD void operator()(Index item) const {
    constexpr int most = AtssCandidates::most;
    const Index slot = item / grid.cells.levels;
    const auto level = static_cast<int>(item % grid.cells.levels);
    if (!objects.filled(slot)) return;
    const auto box = objects.targets[slot].box;
    const Extent valid = grid.valid_cells(level, objects.photo_sizes[objects.image_of(slot)]);
    const auto stride = static_cast<float>(grid.stride(level));
    const int width = grid.cells.extents[level].width;

    // A cell outside this window has at least nine nearer ones in its own row or column.
    const int column = clamp(static_cast<int>(box.centre_x() / stride), 0, valid.width - 1);
    const int row = clamp(static_cast<int>(box.centre_y() / stride), 0, valid.height - 1);
    AtssCandidates nearest{};
    float distances[most] = {};
    for (int y = at_least(row - most, 0); y <= at_most(row + most, valid.height - 1); ++y) {
      for (int x = at_least(column - most, 0); x <= at_most(column + most, valid.width - 1); ++x) {
        const float across = static_cast<float>(x) * stride - box.centre_x();
        const float down = static_cast<float>(y) * stride - box.centre_y();
        const float distance = across * across + down * down;
        if (nearest.count == most && distance >= distances[most - 1]) continue;
        int place = nearest.count < most ? nearest.count++ : most - 1;
        for (; place > 0 && distance < distances[place - 1]; --place) {
          distances[place] = distances[place - 1];
          nearest.cells[place] = nearest.cells[place - 1];
        }
        distances[place] = distance;
        nearest.cells[place] = y * width + x;
      }
    }
    for (int i = 0; i < nearest.count; ++i) {
      nearest.ious[i] =
          exact_iou(grid.anchor(Position{level, 0, nearest.cells[i] / width, nearest.cells[i] % width}), box);
    }
    candidates[item] = nearest;
  }
};

/// Step 2, for each object. The deviation is the unbiased one.
struct FindAtssThresholds {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  int levels;
  BatchObjects objects;
  const AtssCandidates* candidates;
  float* thresholds;

  POMONA_HD void operator()(Index slot) const {
    thresholds[slot] = 0;
    if (!objects.filled(slot)) return;
    const AtssCandidates* own = candidates + slot * levels;
    float n = 0;
    float sum = 0;
    for (int level = 0; level < levels; ++level) {
      for (int i = 0; i < own[level].count; ++i, ++n) sum += own[level].ious[i];
    }
    const float mean = sum / n;
    float squares = 0;
    for (int level = 0; level < levels; ++level) {
      for (int i = 0; i < own[level].count; ++i) squares += (own[level].ious[i] - mean) * (own[level].ious[i] - mean);
    }
    thresholds[slot] = mean + sqrt(squares / at_least(n - 1, 1.0F));
  }
};

/// Steps 3 and 4, for each anchor.
struct AssignAtssAnchors {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  BatchObjects objects;
  const AtssCandidates* candidates;
  const float* thresholds;
  AnchorTarget* targets;

  POMONA_HD void operator()(Index anchor) const {
    const Position cell = grid.cells.position(anchor);
    AnchorTarget best = unassigned(grid, cell, 0, objects.photo_sizes[cell.image]);
    const auto x = static_cast<float>(cell.x * grid.stride(cell.level));
    const auto y = static_cast<float>(cell.y * grid.stride(cell.level));
    const int cell_index = cell.y * grid.cells.extents[cell.level].width + cell.x;
    for (int object = 0; object < objects.count(cell.image); ++object) {
      const Index slot = objects.slot(cell.image, object);
      const Target& target = objects.targets[slot];
      const auto box = target.box;
      const float nearer_across = at_most(x - box.x1, box.x2 - x);
      const float nearer_down = at_most(y - box.y1, box.y2 - y);
      if (at_most(nearer_across, nearer_down) <= 0.01F) continue;
      const AtssCandidates& own = candidates[slot * grid.cells.levels + cell.level];
      for (int i = 0; i < own.count; ++i) {
        if (own.cells[i] != cell_index || own.ious[i] < thresholds[slot] || own.ious[i] <= best.iou) continue;
        const float balance =
            nearer_across / (box.width() - nearer_across) * nearer_down / (box.height() - nearer_down);
        best.match(object, target);
        best.iou = own.ious[i];
        best.centerness = sqrt(balance);
      }
    }
    targets[anchor] = best;
  }
};

}  // namespace pomona::math
