// A photo far larger than those of training may show a wider view, or the same view in more detail. To tell, a few
// tiles are tried at the scale of training, at half of it, and so on. What they find votes on the objects' size.
#pragma once

#include <cmath>
#include <functional>
#include <numbers>
#include <span>

#include "pomona/detection/settings.hpp"
#include "pomona/predict/seams.hpp"

namespace pomona {
namespace scale_search {

inline constexpr Index tiles_a_scale = 8;

struct Vote {
  double side;
  double weight;
};

/// Spread over the rows evenly, and over the columns by the golden ratio, so that they do not line up.
inline std::vector<Index> sample_tiles(const Tiling& tiling) {
  std::vector<Index> tiles;
  const Index count = std::min(tiling.count(), tiles_a_scale), columns = std::ssize(tiling.columns);
  for (Index i = 0; i < count; ++i) {
    const Index even = (2 * i + 1) * tiling.count() / (2 * count);
    const double across = std::fmod(0.5 + static_cast<double>(i) * std::numbers::phi, 1.0);
    const bool is_roomy = tiling.count() >= 4 * count;
    tiles.push_back(is_roomy ? even - even % columns + static_cast<Index>(across * static_cast<double>(columns))
                             : even);
  }
  return tiles;
}

inline double weighted_median(std::vector<Vote> votes) {
  std::ranges::sort(votes, {}, &Vote::side);
  double rest = 0;
  for (const Vote& vote : votes) rest += vote.weight / 2;
  for (const Vote& vote : votes) {
    rest -= vote.weight;
    if (rest <= 0) return vote.side;
  }
  return votes.back().side;
}

}  // namespace scale_search

/// The scale at which the photo's objects are the size of those in training, but no finer than training's own.
/// `find(image, tiling, tiles)` gives those tiles' detections.
inline double find_scale(const Image& photo, const DetectorSettings& settings,
                         const std::function<PerTile(const Image&, const Tiling&, std::span<const Index>)>& find) {
  using namespace scale_search;
  const InputSize& input = settings.input;
  std::vector<Vote> votes;
  Image halved;
  for (const Image* image = &photo;; image = &halved) {
    const Tiling tiling = Tiling::at_scale(image->size(), input.least_scale, input.short_side, input.overlap);
    const std::vector<Index> tiles = sample_tiles(tiling);
    const PerTile found = find(*image, tiling, tiles);
    const double shrunk =
        std::sqrt(static_cast<double>(photo.size().area()) / static_cast<double>(image->size().area()));
    const double share = static_cast<double>(tiles.size()) / static_cast<double>(tiling.count());
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      for (const Detection& detection : settings.counted(found[i])) {
        if (tiling.depth(tiles[i], detection.box) < 0 || tiling.cuts(tiles[i], detection.box)) continue;
        // At too fine a scale one fruit breaks into many doubtful ones, which must not outvote it.
        votes.push_back({shrunk * std::sqrt(detection.box.area()),
                         std::pow(detection.score - settings.count_threshold, 3) / share});
      }
    }
    if (tiling.count() == 1) break;
    halved = resize(*image, scaled_size(image->size(), 0.5));
  }
  if (votes.empty()) return input.least_scale;
  const double scale = input.object_side / weighted_median(std::move(votes));
  // Sizes vary this much within any orchard, and training's own scale may need no resampling.
  return std::numbers::sqrt2 * scale > input.least_scale ? input.least_scale : scale;
}

}  // namespace pomona
