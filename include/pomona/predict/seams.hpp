// Joins the detections of overlapping tiles. Two detections are one object if they come from neighbouring tiles and
// agree within the area that both tiles saw, so a cut fruit matches its whole self. Two from the same tile are never
// joined, so touching fruit stay apart. The tile that saw an object nearest its middle gives its box and score: taking
// the best score instead would count more fruit along the seams than elsewhere.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "pomona/math/box_overlap.hpp"
#include "pomona/predict/tiles.hpp"

namespace pomona {

/// Each tile's detections, in the photo's pixels.
using PerTile = std::vector<std::vector<Detection>>;

namespace seams {

inline constexpr float least_iou = 0.5F;

inline Box intersection(const Box& a, const Box& b) {
  return {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
}

struct Sighting {
  Index tile;
  Detection detection;
};

struct Match {
  float strength;
  std::size_t first, second;
};

class Merger {
 public:
  Merger(const Tiling& tiling, const PerTile& per_tile) : tiling_(tiling) {
    for (Index tile = 0; tile < tiling.count(); ++tile) {
      tile_starts_.push_back(sightings_.size());
      for (const Detection& detection : per_tile.at(tile)) {
        object_of_.push_back(sightings_.size());
        objects_.push_back({sightings_.size()});
        sightings_.push_back({tile, detection});
      }
    }
    tile_starts_.push_back(sightings_.size());
  }

  std::vector<Detection> merge() {
    for (const Match& match : matches()) join(object_of_[match.first], object_of_[match.second]);
    std::vector<Detection> merged;
    for (const std::vector<std::size_t>& object : objects_) {
      if (!object.empty()) report(object, merged);
    }
    std::ranges::stable_sort(merged, std::greater(), &Detection::score);
    return merged;
  }

 private:
  struct Part {
    Box box;
    std::size_t sighting;
  };

  /// Strongest first.
  std::vector<Match> matches() const {
    std::vector<Match> found;
    const Index columns = std::ssize(tiling_.columns);
    for (Index tile = 0; tile < tiling_.count(); ++tile) {
      const Index column = tile % columns;
      if (column + 1 < columns) add_matches(tile, tile + 1, found);
      if (tile + columns >= tiling_.count()) continue;
      for (Index below = std::max<Index>(column - 1, 0); below < std::min(column + 2, columns); ++below)
        add_matches(tile, tile - column + columns + below, found);
    }
    std::ranges::stable_sort(found, std::greater(), &Match::strength);
    return found;
  }

  /// What the other tile sees of this one's boxes. They are turned so that x runs along the seam, and sorted by it.
  std::vector<Part> shared_parts(Index tile, Index other) const {
    const auto [left, top, right, bottom] = tiling_[other];
    const Box area = BasicBox<int>{left, top, right, bottom}.as<float>();
    const bool side_by_side = top == tiling_[tile].top;
    std::vector<Part> parts;
    for (std::size_t i = tile_starts_[tile]; i < tile_starts_[tile + 1]; ++i) {
      const Box& box = sightings_[i].detection.box;
      if (!math::touch(box, area)) continue;
      const Box part = intersection(box, area);
      parts.push_back({side_by_side ? Box{part.y1, part.x1, part.y2, part.x2} : part, i});
    }
    std::ranges::stable_sort(parts, {}, start_of);
    return parts;
  }

  static float start_of(const Part& part) { return part.box.x1; }

  void add_matches(Index tile, Index other, std::vector<Match>& found) const {
    const std::vector<Part> theirs = shared_parts(other, tile);
    for (const auto& [box, sighting] : shared_parts(tile, other)) {
      // A part that starts earlier would be too long to reach the least IoU.
      auto near = std::ranges::lower_bound(theirs, box.x1 - box.width() / least_iou, {}, start_of);
      for (; near != theirs.end() && near->box.x1 < box.x2; ++near) {
        const Detection &a = sightings_[sighting].detection, &b = sightings_[near->sighting].detection;
        const float iou = math::iou(box, near->box);
        // The scores keep a doubtful double from taking the place of a sure detection.
        if (a.label == b.label && iou >= least_iou)
          found.push_back({iou * iou * a.score * b.score, sighting, near->sighting});
      }
    }
  }

  void join(std::size_t kept, std::size_t other) {
    const auto same_tile = [&](std::size_t a, std::size_t b) { return sightings_[a].tile == sightings_[b].tile; };
    if (std::ranges::find_first_of(objects_[kept], objects_[other], same_tile) != objects_[kept].end()) return;
    for (const std::size_t sighting : std::exchange(objects_[other], {})) {
      object_of_[sighting] = kept;
      objects_[kept].push_back(sighting);
    }
  }

  void report(const std::vector<std::size_t>& object, std::vector<Detection>& merged) const {
    const auto depth = [&](std::size_t i) { return tiling_.depth(sightings_[i].tile, sightings_[i].detection.box); };
    const std::size_t best = std::ranges::max(object, {}, depth);
    auto [tile, detection] = sightings_[best];
    Box& box = detection.box;
    // Outside its own part a tile yields to its neighbour, unless both put the centre just across the seam.
    const float slack = object.size() > 1 ? std::max(box.width(), box.height()) / 4 : 0;
    if (depth(best) < -slack) return;
    if (tiling_.cuts(tile, box)) {
      for (const std::size_t i : object) {
        const Box& part = sightings_[i].detection.box;
        box = {std::min(box.x1, part.x1), std::min(box.y1, part.y1), std::max(box.x2, part.x2),
               std::max(box.y2, part.y2)};
      }
    }
    merged.push_back(detection);
  }

  const Tiling& tiling_;
  std::vector<Sighting> sightings_;
  std::vector<std::size_t> tile_starts_;
  /// Each object's sightings. One that was joined to another is empty.
  std::vector<std::vector<std::size_t>> objects_;
  std::vector<std::size_t> object_of_;
};

}  // namespace seams

/// Each object once, best first.
inline std::vector<Detection> merge_tiles(const Tiling& tiling, const PerTile& per_tile) {
  return tiling.count() == 1 ? per_tile.at(0) : seams::Merger(tiling, per_tile).merge();
}

}  // namespace pomona
