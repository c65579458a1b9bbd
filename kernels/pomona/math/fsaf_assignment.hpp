// FSAF's assignment (Zhu et al., CVPR 2019). On every level, an object claims the cells that touch its core. It then
// keeps only the level where the network's present loss on it is least.
#pragma once

#include "pomona/math/detection_losses.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

POMONA_HD Box shrunk(const Box& box, float share) {
  const float across = box.width() / 2 * share;
  const float down = box.height() / 2 * share;
  return {box.centre_x() - across, box.centre_y() - down, box.centre_x() + across, box.centre_y() + down};
}

POMONA_HD Box core_of(const Box& object) { return shrunk(object, 0.2F); }

POMONA_HD bool holds_centre(const Box& box, const Box& cell) {
  return cell.centre_x() > box.x1 && cell.centre_x() < box.x2 && cell.centre_y() > box.y1 && cell.centre_y() < box.y2;
}

/// A cell goes to the smallest object that holds its centre, the later of equals. Every other object whose core it
/// touches casts a shadow: the cell is excused from that class, even if it is the winner's.
struct AssignCentreRegions {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  BatchObjects objects;
  int classes;
  AnchorTarget* targets;
  std::uint8_t* excused;  ///< [anchor][class]

  POMONA_HD void operator()(Index anchor) const {
    const Position cell = grid.cell_of(anchor);
    AnchorTarget target = unassigned(grid, cell, 0, objects.photo_sizes[cell.image]);
    const Target* all = objects.targets + objects.slot(cell.image, 0);
    for (int crowd = objects.count(cell.image); crowd < objects.counts[cell.image].with_crowds; ++crowd) {
      if (holds_centre(shrunk(all[crowd].box, 0.5F), target.prior)) target.label = AnchorTarget::ignored;
    }
    std::uint8_t* shadows = excused + anchor * classes;
    for (int label = 0; label < classes; ++label) shadows[label] = 0;
    int winner = -1;
    for (int object = 0; object < objects.count(cell.image); ++object) {
      const Box& box = all[object].box;
      if (intersection_area(core_of(box), target.prior) / target.prior.area() <= 0.01F) continue;
      const bool wins = holds_centre(box, target.prior) && (winner < 0 || box.area() <= all[winner].box.area());
      const int loser = wins ? winner : object;
      if (loser >= 0) shadows[all[loser].label] = 1;
      if (wins) winner = object;
    }
    if (target.label != AnchorTarget::ignored && winner >= 0 && !shadows[all[winner].label])
      target.match(winner, all[winner]);
    targets[anchor] = target;
  }
};

/// For each object and level, the mean loss of its positives there.
template <class Real>
struct FindLevelLosses {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  BatchObjects objects;
  FocalLoss focal;
  const AnchorTarget* targets;
  const std::uint8_t* excused;
  const Real* class_logits;
  const Real* distances;
  Real* level_losses;

  POMONA_HD void operator()(Index item) const {
    const Index slot = item / grid.cells.levels;
    const Position corner{static_cast<int>(item % grid.cells.levels), objects.image_of(slot)};
    Real total = 0;
    Real positives = 0;
    if (objects.filled(slot)) {
      for_each_cell_near(grid, corner, 0, core_of(objects.targets[slot].box), [&](Position cell) {
        const Index anchor = grid.cells.pixel(cell);
        if (targets[anchor].object != slot % objects.capacity) return;
        for (Index i = anchor * focal.classes; i < (anchor + 1) * focal.classes; ++i) {
          if (!excused[i]) total += focal(i, targets[anchor], class_logits + i);
        }
        total += IouLoss{}(anchor, targets[anchor], distances + 4 * anchor);
        positives += 1;
      });
    }
    level_losses[item] = positives > 0 ? total / positives : Real(1e6);
  }
};

/// Positives on an object's other levels are excused from its class. They do not become negatives of it.
template <class Real>
struct KeepBestLevels {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  int capacity;
  int classes;
  const Real* level_losses;
  AnchorTarget* targets;
  std::uint8_t* excused;

  POMONA_HD void operator()(Index anchor) const {
    AnchorTarget& target = targets[anchor];
    if (!target.positive()) return;
    const Position cell = grid.cell_of(anchor);
    const Real* losses = level_losses + (Index{cell.image} * capacity + target.object) * grid.cells.levels;
    int best = 0;
    for (int level = 1; level < grid.cells.levels; ++level) best = losses[level] < losses[best] ? level : best;
    if (best == cell.level) return;
    excused[anchor * classes + target.label] = 1;
    target = {target.prior, target.anchor};
  }
};

}  // namespace pomona::math
