// Joins the detections of overlapping tiles. Two detections are one object if they come from neighbouring tiles and
// agree within the area that both tiles saw, so a cut fruit matches its whole self. Two from the same tile are never
// joined, so touching fruit stay apart. The tile that saw an object nearest its middle gives its box and score: taking
// the best score instead would count more fruit along the seams than elsewhere.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "pomona/math/box_overlap.hpp"
#include "pomona/predict/tiles.hpp"

namespace pomona {

/// Predictors set aside room for this many candidates in a photo, so that a crowded frame allocates nothing. More are
/// never dropped: the room grows.
inline constexpr std::size_t room_for_candidates = 32'768;

/// A tile's detection, in the photo's pixels.
struct Sighting {
  Index tile;
  Detection detection;
};

namespace seams {

inline constexpr float least_iou = 0.5F;

inline Box intersection(const Box& a, const Box& b) {
  return {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
}

/// Keeps its working memory from one photo to the next. Its sorts break ties by rule, as a stable sort would allocate.
class Merger {
 public:
  /// Each object once, best first. `sightings` are in the order of their tiles, and each tile's best first.
  void operator()(const Tiling& tiling, std::span<const Sighting> sightings, std::vector<Detection>& merged) {
    tiling_ = tiling;
    sightings_ = sightings;
    make_room(merged, matches_, ours_, theirs_, object_of_, next_);
    merged.clear();
    if (tiling.count() == 1) {
      for (const Sighting& sighting : sightings) merged.push_back(sighting.detection);
      return;
    }
    object_of_.resize(sightings.size());
    std::iota(object_of_.begin(), object_of_.end(), 0);
    next_ = object_of_;
    find_matches();
    for (const Match& match : matches_) join(object_of_[match.first], object_of_[match.second]);
    for (std::size_t i = 0; i < sightings.size(); ++i) {
      if (object_of_[i] == i) report(i, merged);
    }
    std::ranges::sort(merged, {}, [](const Detection& one) {
      return std::tuple(-one.score, one.box.y1, one.box.x1, one.label, one.anchor);
    });
  }

 private:
  struct Match {
    float strength;
    std::size_t first, second;
  };

  struct Part {
    Box box;
    std::size_t sighting;
  };

  static void make_room(auto&... lists) { (lists.reserve(room_for_candidates), ...); }

  /// Strongest first.
  void find_matches() {
    matches_.clear();
    const Index columns = std::ssize(tiling_.columns);
    for (Index tile = 0; tile < tiling_.count(); ++tile) {
      const Index column = tile % columns;
      if (column + 1 < columns) add_matches(tile, tile + 1);
      if (tile + columns >= tiling_.count()) continue;
      for (Index below = std::max<Index>(column - 1, 0); below < std::min(column + 2, columns); ++below)
        add_matches(tile, tile - column + columns + below);
    }
    std::ranges::sort(matches_, {}, [](const Match& one) { return std::tuple(-one.strength, one.first, one.second); });
  }

  /// What the other tile sees of this one's boxes. They are turned so that x runs along the seam, and sorted by it.
  void find_shared_parts(Index tile, Index other, std::vector<Part>& parts) const {
    const auto [left, top, right, bottom] = tiling_[other];
    const Box area = BasicBox<int>{left, top, right, bottom}.as<float>();
    const bool side_by_side = top == tiling_[tile].top;
    parts.clear();
    for (const Sighting& sighting : std::ranges::equal_range(sightings_, tile, {}, &Sighting::tile)) {
      if (!math::touch(sighting.detection.box, area)) continue;
      const Box part = intersection(sighting.detection.box, area);
      parts.push_back({side_by_side ? Box{part.y1, part.x1, part.y2, part.x2} : part,
                       static_cast<std::size_t>(&sighting - sightings_.data())});
    }
    std::ranges::sort(parts, {}, start_of);
  }

  static float start_of(const Part& part) { return part.box.x1; }

  void add_matches(Index tile, Index other) {
    find_shared_parts(tile, other, ours_);
    find_shared_parts(other, tile, theirs_);
    for (const auto& [box, sighting] : ours_) {
      // A part that starts earlier would be too long to reach the least IoU.
      auto near = std::ranges::lower_bound(theirs_, box.x1 - box.width() / least_iou, {}, start_of);
      for (; near != theirs_.end() && near->box.x1 < box.x2; ++near) {
        const Detection &a = sightings_[sighting].detection, &b = sightings_[near->sighting].detection;
        const float iou = math::iou(box, near->box);
        // The scores keep a doubtful double from taking the place of a sure detection.
        if (a.label == b.label && iou >= least_iou)
          matches_.push_back({iou * iou * a.score * b.score, sighting, near->sighting});
      }
    }
  }

  void for_each_sighting(std::size_t object, const auto& visit) const {
    visit(object);
    for (std::size_t i = next_[object]; i != object; i = next_[i]) visit(i);
  }

  void join(std::size_t kept, std::size_t other) {
    bool share_a_tile = false;
    for_each_sighting(kept, [&](std::size_t a) {
      for_each_sighting(other, [&](std::size_t b) { share_a_tile |= sightings_[a].tile == sightings_[b].tile; });
    });
    if (share_a_tile) return;
    for_each_sighting(other, [&](std::size_t i) { object_of_[i] = kept; });
    std::swap(next_[kept], next_[other]);
  }

  void report(std::size_t object, std::vector<Detection>& merged) const {
    const auto depth = [&](std::size_t i) { return tiling_.depth(sightings_[i].tile, sightings_[i].detection.box); };
    std::size_t best = object;
    for_each_sighting(object, [&](std::size_t i) { best = depth(i) > depth(best) ? i : best; });
    auto [tile, detection] = sightings_[best];
    Box& box = detection.box;
    // Outside its own part a tile yields to its neighbour, unless both put the centre just across the seam.
    const float slack = next_[object] != object ? std::max(box.width(), box.height()) / 4 : 0;
    if (depth(best) < -slack) return;
    if (tiling_.cuts(tile, box)) {
      for_each_sighting(object, [&](std::size_t i) {
        const Box& part = sightings_[i].detection.box;
        box = {std::min(box.x1, part.x1), std::min(box.y1, part.y1), std::max(box.x2, part.x2),
               std::max(box.y2, part.y2)};
      });
    }
    merged.push_back(detection);
  }

  Tiling tiling_;
  std::span<const Sighting> sightings_;
  std::vector<Match> matches_;
  std::vector<Part> ours_, theirs_;
  /// An object is named by one of its sightings, and `next_` links them all in a ring.
  std::vector<std::size_t> object_of_, next_;
};

}  // namespace seams
}  // namespace pomona
