// Assignment by fixed IoU thresholds. A prior takes the object that it overlaps most, the earlier of equals: as a
// positive if that overlap is high, as background if it is low, and otherwise it is ignored.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/math/box_overlap.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

struct MaxIouRules {
  float positive;
  float negative;
  /// An object whose best anchor reaches this IoU gets every anchor that is as good, and later objects win.
  float rescue = 2;
  /// Ignores anchors that cross the photo's edge.
  bool inside_only = false;

  POMONA_HD AnchorTarget start(const AnchorGrid& grid, Position cell, int kind, Extent photo) const {
    AnchorTarget target = unassigned(grid, cell, kind, photo);
    const Box& box = target.prior;
    const bool inside = box.x1 >= 0 && box.y1 >= 0 && box.x2 < static_cast<float>(photo.width) &&
                        box.y2 < static_cast<float>(photo.height);
    if (inside_only && !inside) target.label = AnchorTarget::ignored;
    return target;
  }

  /// `best_ious` holds each object's best IoU with any prior, or is null for no rescue.
  POMONA_HD void assign(AnchorTarget& target, const BatchObjects& objects, int image, const float* best_ious) const {
    int best = -1;
    int rescuer = -1;
    for (int object = 0; object < objects.count(image); ++object) {
      const Index slot = objects.slot(image, object);
      if (!touch(objects.targets[slot].box, target.prior)) continue;
      const float overlap = exact_iou(objects.targets[slot].box, target.prior);
      if (overlap > target.iou) {
        target.iou = overlap;
        best = object;
      }
      if (best_ious && overlap == best_ious[slot] && overlap >= rescue) rescuer = object;
    }
    const int chosen = rescuer >= 0 ? rescuer : target.iou >= positive ? best : -1;
    if (chosen >= 0) {
      target.match(chosen, objects.targets[objects.slot(image, chosen)]);
    } else if (target.iou >= negative) {
      target.label = AnchorTarget::ignored;
    }
  }
};

/// For each object, level and kind of anchor.
struct FindBestAnchorIous {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  MaxIouRules rules;
  BatchObjects objects;
  float* partial_bests;

  POMONA_HD void operator()(Index item) const {
    const int kind = grid.kind_of(item);
    const Index slot = item / grid.cells.channels / grid.cells.levels;
    const Position corner{static_cast<int>(item / grid.cells.channels % grid.cells.levels), objects.image_of(slot)};
    float best = 0;
    if (objects.filled(slot)) {
      const Box box = objects.targets[slot].box;
      for_each_cell_near(grid, corner, kind, box, [&](Position cell) {
        const AnchorTarget anchor = rules.start(grid, cell, kind, objects.photo_sizes[cell.image]);
        if (anchor.label != AnchorTarget::ignored) best = at_least(best, exact_iou(box, anchor.prior));
      });
    }
    partial_bests[item] = best;
  }
};

struct AssignAnchorsByIou {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  MaxIouRules rules;
  BatchObjects objects;
  const float* best_ious;
  AnchorTarget* targets;

  POMONA_HD void operator()(Index anchor) const {
    const Position cell = grid.cell_of(anchor);
    AnchorTarget target = rules.start(grid, cell, grid.kind_of(anchor), objects.photo_sizes[cell.image]);
    if (target.label != AnchorTarget::ignored) rules.assign(target, objects, cell.image, best_ious);
    targets[anchor] = target;
  }
};

/// Each image's list is its objects, which stand in as perfect proposals, and then its proposals.
struct AssignProposalsByIou {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  MaxIouRules rules;
  BatchObjects objects;
  int most_proposals;
  const Detection* proposals;
  const int* proposal_counts;
  AnchorTarget* targets;

  POMONA_HD void operator()(Index item) const {
    const auto image = static_cast<int>(item / (objects.capacity + most_proposals));
    const auto index = static_cast<int>(item % (objects.capacity + most_proposals));
    const int rank = index - objects.capacity;
    AnchorTarget target{.label = AnchorTarget::ignored};
    if (index < objects.count(image)) {
      const Target& object = objects.targets[objects.slot(image, index)];
      target = {.prior = object.box, .anchor = -1 - index, .iou = 1};
      target.match(index, object);
    } else if (rank >= 0 && rank < proposal_counts[image]) {
      const Detection& proposal = proposals[Index{image} * most_proposals + rank];
      // What an earlier stage made of a stand-in is not a proposal.
      if (proposal.anchor >= 0) {
        target = {proposal.box, proposal.anchor};
        rules.assign(target, objects, image, nullptr);
      }
    }
    targets[item] = target;
  }
};

}  // namespace pomona::math
