// From a dense head's best (anchor, class) pairs to boxes on the resized photo.
#pragma once

#include "pomona/math/activation.hpp"
#include "pomona/math/anchors.hpp"
#include "pomona/math/box_overlap.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class Real>
struct DecodeCandidates {
  static constexpr Traversal traversal = Traversal::items;
  /// The score of an unused place, or of a box that clipping left with no area.
  static constexpr float absent = -1;

  Index count;
  AnchorGrid grid;
  DeltaCoder coder;
  int classes;
  int per_level;
  const int* chosen;  ///< [plane][per_level], as indices into the plane's class logits.
  const int* chosen_counts;
  const Real* class_logits;
  const Real* deltas;
  const Real* centerness_logits;
  const Extent* photo_sizes;
  Detection* candidates;  ///< [image][level][per_level]
  float* scores;

  POMONA_HD void operator()(Index item) const {
    const auto rank = static_cast<int>(item % per_level);
    const auto list = static_cast<int>(item / per_level);
    const Position corner{list % grid.cells.levels, list / grid.cells.levels};
    const int plane = grid.cells.plane(corner);
    scores[item] = absent;
    if (rank >= chosen_counts[plane]) return;

    const int pair = chosen[Index{plane} * per_level + rank];
    const int label = pair % classes;
    const Index anchor = grid.cells.pixel(corner) + pair / classes;
    const Extent photo = photo_sizes[corner.image];
    const auto box = clip(coder.decode(grid.anchor<Real>(grid.cells.position(anchor)), deltas + 4 * anchor),
                          static_cast<Real>(photo.width), static_cast<Real>(photo.height));
    if (!(box.width() > 0 && box.height() > 0)) return;
    const Real score = sigmoid(class_logits[anchor * classes + label]) * sigmoid(centerness_logits[anchor]);
    scores[item] = static_cast<float>(score);
    candidates[item] = {box.template as<float>(), scores[item], label};
  }
};

}  // namespace pomona::math
