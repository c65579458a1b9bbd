// From a head's outputs to boxes on the resized photo.
#pragma once

#include "pomona/math/activation.hpp"
#include "pomona/math/anchors.hpp"
#include "pomona/math/box_coders.hpp"
#include "pomona/math/box_overlap.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// The score of a place that holds no candidate.
inline constexpr float no_score = -1;

template <class Real, class Coder>
POMONA_HD Box decode_on_photo(const Coder& coder, const Box& prior, const Real* deltas, Extent photo) {
  const auto box = coder.decode(prior.as<Real>(), deltas);
  return clip(box, static_cast<Real>(photo.width), static_cast<Real>(photo.height)).template as<float>();
}

/// For a dense head's best (anchor, class) pairs. A box that clipping leaves with no area is dropped.
template <class Real, class Coder>
struct DecodeAnchors {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorGrid grid;
  Coder coder;
  int classes;
  bool level_as_label;  ///< Proposals suppress only those of their own level.
  int per_level;
  const int* chosen;  ///< [plane][per_level], as indices into the plane's class logits.
  const int* chosen_counts;
  const Real* class_logits;
  const Real* deltas;
  const Real* centerness_logits;  ///< May be null.
  const Extent* photo_sizes;
  Detection* candidates;  ///< [image][level][per_level]
  float* scores;

  POMONA_HD void operator()(Index item) const {
    const auto rank = static_cast<int>(item % per_level);
    const auto list = static_cast<int>(item / per_level);
    const Position corner{list % grid.cells.levels, list / grid.cells.levels};
    const int plane = grid.cells.plane(corner);
    scores[item] = no_score;
    if (rank >= chosen_counts[plane]) return;

    const int pair = chosen[Index{plane} * per_level + rank];
    const int label = pair % classes;
    const Index anchor = grid.cells.pixel(corner) * grid.cells.channels + pair / classes;
    const Position cell = grid.cell_of(anchor);
    const int kind = grid.kind_of(anchor);
    const Box box = decode_on_photo(coder, grid.anchor(cell, kind), deltas + 4 * anchor, photo_sizes[corner.image]);
    const bool has_area = box.width() > 0 && box.height() > 0;
    if (!has_area) return;
    const Real score = sigmoid(class_logits[anchor * classes + label]);
    scores[item] = static_cast<float>(centerness_logits ? score * sigmoid(centerness_logits[anchor]) : score);
    candidates[item] = {box, scores[item], level_as_label ? cell.level : label, index_in_image(grid.cells, cell, kind)};
  }
};

/// Regions, and a box head's deltas for each: one set for each class, or one for all.
template <class Real>
struct RegionDeltas {
  int capacity;
  const Detection* regions;
  const int* counts;
  DeltaCoder coder;
  int sets;
  const Real* deltas;
  const Extent* photo_sizes;

  POMONA_HD bool exists(Index region) const { return region % capacity < counts[region / capacity]; }

  POMONA_HD Detection moved(Index region, int label) const {
    const Real* own = deltas + 4 * (region * sets + (sets == 1 ? 0 : label));
    return {decode_on_photo(coder, regions[region].box, own, photo_sizes[region / capacity]), 0, label,
            regions[region].anchor};
  }
};

/// A cascade's regions for its next stage.
template <class Real>
struct RefineRegions {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  RegionDeltas<Real> source;
  Detection* refined;

  POMONA_HD void operator()(Index region) const {
    if (source.exists(region)) refined[region] = source.moved(region, 0);
  }
};

/// For each region and class.
template <class Real>
struct DecodeRegions {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  RegionDeltas<Real> source;
  int classes;
  const Real* log_probabilities;  ///< [region][class, and then the background]
  Detection* candidates;
  float* scores;

  POMONA_HD void operator()(Index item) const {
    const Index region = item / classes;
    scores[item] = no_score;
    if (!source.exists(region)) return;
    candidates[item] = source.moved(region, static_cast<int>(item % classes));
    candidates[item].score = scores[item] = static_cast<float>(exp(log_probabilities[item + region]));
  }
};

}  // namespace pomona::math
