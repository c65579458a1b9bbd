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

/// The labelled objects of a batch. An object's "slot" is image * capacity + its index.
struct BatchObjects {
  int capacity;
  const Target* targets;
  const int* counts;
  const Extent* photo_sizes;

  POMONA_HD int image_of(Index slot) const { return static_cast<int>(slot) / capacity; }
  POMONA_HD bool filled(Index slot) const { return static_cast<int>(slot) % capacity < counts[image_of(slot)]; }
};

/// One object's candidates on one level, nearest first.
template <class Real>
struct AtssCandidates {
  static constexpr int most = 9;
  int count;
  int cells[most];  ///< y * width + x
  Real ious[most];
};

/// Step 1, for each object and level.
template <class Real>
struct FindAtssCandidates {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  BatchObjects objects;
  AtssCandidates<Real>* candidates;  ///< [slot][level]

  POMONA_HD void operator()(Index item) const {
    constexpr int most = AtssCandidates<Real>::most;
    const Index slot = item / grid.cells.levels;
    const auto level = static_cast<int>(item % grid.cells.levels);
    if (!objects.filled(slot)) return;
    const auto box = objects.targets[slot].box.template as<Real>();
    const Extent valid = grid.valid_cells(level, objects.photo_sizes[objects.image_of(slot)]);
    const auto stride = static_cast<Real>(grid.stride(level));
    const int width = grid.cells.extents[level].width;

    // A cell outside this window has at least nine nearer ones in its own row or column.
    const int column = clamp(static_cast<int>(box.centre_x() / stride), 0, valid.width - 1);
    const int row = clamp(static_cast<int>(box.centre_y() / stride), 0, valid.height - 1);
    AtssCandidates<Real> nearest{};
    Real distances[most] = {};
    for (int y = at_least(row - most, 0); y <= at_most(row + most, valid.height - 1); ++y) {
      for (int x = at_least(column - most, 0); x <= at_most(column + most, valid.width - 1); ++x) {
        const Real across = static_cast<Real>(x) * stride - box.centre_x();
        const Real down = static_cast<Real>(y) * stride - box.centre_y();
        const Real distance = across * across + down * down;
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
      nearest.ious[i] = iou(grid.anchor<Real>({level, 0, nearest.cells[i] / width, nearest.cells[i] % width}), box);
    }
    candidates[item] = nearest;
  }
};

/// Step 2, for each object. The deviation is the unbiased one.
template <class Real>
struct FindAtssThresholds {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  int levels;
  BatchObjects objects;
  const AtssCandidates<Real>* candidates;
  Real* thresholds;

  POMONA_HD void operator()(Index slot) const {
    thresholds[slot] = 0;
    if (!objects.filled(slot)) return;
    const AtssCandidates<Real>* own = candidates + slot * levels;
    Real n = 0;
    Real sum = 0;
    for (int level = 0; level < levels; ++level) {
      for (int i = 0; i < own[level].count; ++i, ++n) sum += own[level].ious[i];
    }
    const Real mean = sum / n;
    Real squares = 0;
    for (int level = 0; level < levels; ++level) {
      for (int i = 0; i < own[level].count; ++i) squares += (own[level].ious[i] - mean) * (own[level].ious[i] - mean);
    }
    thresholds[slot] = mean + sqrt(squares / at_least(n - 1, Real(1)));
  }
};

/// Steps 3 and 4, for each anchor.
template <class Real>
struct AssignAtssAnchors {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  BatchObjects objects;
  const AtssCandidates<Real>* candidates;
  const Real* thresholds;
  AnchorTarget<Real>* targets;

  POMONA_HD void operator()(Index anchor) const {
    const Position cell = grid.cells.position(anchor);
    if (!grid.valid_cells(cell.level, objects.photo_sizes[cell.image]).contains(cell.y, cell.x)) {
      targets[anchor] = {AnchorTarget<Real>::ignored};
      return;
    }
    const auto x = static_cast<Real>(cell.x * grid.stride(cell.level));
    const auto y = static_cast<Real>(cell.y * grid.stride(cell.level));
    const int cell_index = cell.y * grid.cells.extents[cell.level].width + cell.x;
    AnchorTarget<Real> best;
    Real best_iou = -1;
    for (int object = 0; object < objects.counts[cell.image]; ++object) {
      const Index slot = Index{cell.image} * objects.capacity + object;
      const Target& target = objects.targets[slot];
      const auto box = target.box.template as<Real>();
      const Real nearer_across = at_most(x - box.x1, box.x2 - x);
      const Real nearer_down = at_most(y - box.y1, box.y2 - y);
      if (at_most(nearer_across, nearer_down) <= Real(0.01)) continue;
      const AtssCandidates<Real>& own = candidates[slot * grid.cells.levels + cell.level];
      for (int i = 0; i < own.count; ++i) {
        if (own.cells[i] != cell_index || own.ious[i] < thresholds[slot] || own.ious[i] <= best_iou) continue;
        const Real balance = nearer_across / (box.width() - nearer_across) * nearer_down / (box.height() - nearer_down);
        best = {target.label, object, target.box, sqrt(balance)};
        best_iou = own.ious[i];
      }
    }
    targets[anchor] = best;
  }
};

}  // namespace pomona::math
