// Sorting and non-maximum suppression as their back ends receive them. Each back end brings its own loops.
#pragma once

#include "pomona/core/shape.hpp"
#include "pomona/math/box_overlap.hpp"

namespace pomona::math {

/// For each plane of `shape`, read as one flat list: the indices of the best `capacity` scores that are strictly above
/// `threshold`, best first. Equal scores keep their order, and NaN is never chosen.
template <class Real>
struct TopK {
  Shape shape;
  const Real* scores;
  Real threshold;
  int capacity;
  int* indices;  ///< [plane][capacity]; only the first `counts[plane]` are written.
  int* counts;
};

POMONA_HD bool suppresses(const Detection& better, const Detection& worse, float iou_threshold) {
  return better.label == worse.label && iou(better.box, worse.box) > iou_threshold;
}

/// Greedy suppression. Each image's candidates are visited in `order`; one that no kept detection suppresses is kept.
struct Nms {
  int images;
  int capacity;
  const Detection* candidates;  ///< [image][capacity]
  const int* order;             ///< [image][capacity]
  const int* counts;
  float iou_threshold;
  int most_kept;
  Detection* kept;  ///< [image][most_kept]; only the first `kept_counts[image]` are written.
  int* kept_counts;
};

}  // namespace pomona::math
