// A photo far larger than those of training may show a wider view, or the same view in more detail. To tell, a few
// tiles are tried at the scale of training, at half of it, and so on. What they find votes on the objects' size.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "pomona/detection/settings.hpp"
#include "pomona/predict/seams.hpp"

namespace pomona {

/// Keeps its working memory from one photo to the next.
class ScaleSearch {
 public:
  /// The scale at which the photo's objects are the size of those in training, but no finer than training's own.
  /// `find(frame, tiling, tiles)` gives those tiles' sightings.
  double operator()(const Frame& photo, const DetectorSettings& settings, const auto& find) {
    const InputSize& input = settings.input;
    votes_.clear();
    votes_.reserve(room_for_candidates);
    Frame frame = photo;
    for (int turn = 0;; turn ^= 1) {
      const Tiling tiling = Tiling::at_scale(frame.size(), input.least_scale, input.short_side, input.overlap);
      const std::span<const Index> tiles = sample_tiles(tiling);
      const double shrunk =
          std::sqrt(static_cast<double>(photo.size().area()) / static_cast<double>(frame.size().area()));
      const double share = static_cast<double>(tiles.size()) / static_cast<double>(tiling.count());
      for (const auto& [tile, detection] : find(frame, tiling, tiles)) {
        if (detection.score < settings.count_threshold) continue;
        if (tiling.depth(tile, detection.box) < 0 || tiling.cuts(tile, detection.box)) continue;
        // At too fine a scale one fruit breaks into many doubtful ones, which must not outvote it.
        votes_.push_back({shrunk * std::sqrt(detection.box.area()),
                          std::pow(detection.score - settings.count_threshold, 3) / share});
      }
      if (tiling.count() == 1) break;
      Image& half = halves_[turn];
      half.blacken(scaled_size(frame.size(), 0.5));
      resize_(frame, half.size(), false, half);
      frame = Frame::of(half);
    }
    if (votes_.empty()) return input.least_scale;
    const double scale = input.object_side / weighted_median();
    // Sizes vary this much within any orchard, and training's own scale may need no resampling.
    return std::numbers::sqrt2 * scale > input.least_scale ? input.least_scale : scale;
  }

 private:
  static constexpr Index tiles_a_scale = 8;

  struct Vote {
    double side;
    double weight;
  };

  /// Spread over the rows evenly, and over the columns by the golden ratio, so that they do not line up.
  std::span<const Index> sample_tiles(const Tiling& tiling) {
    const Index count = std::min(tiling.count(), tiles_a_scale), columns = std::ssize(tiling.columns);
    for (Index i = 0; i < count; ++i) {
      const Index even = (2 * i + 1) * tiling.count() / (2 * count);
      const double across = std::fmod(0.5 + static_cast<double>(i) * std::numbers::phi, 1.0);
      const bool is_roomy = tiling.count() >= 4 * count;
      tiles_[i] = is_roomy ? even - even % columns + static_cast<Index>(across * static_cast<double>(columns)) : even;
    }
    return std::span(tiles_).first(count);
  }

  double weighted_median() {
    std::ranges::sort(votes_, {}, &Vote::side);
    double rest = 0;
    for (const Vote& vote : votes_) rest += vote.weight / 2;
    for (const Vote& vote : votes_) {
      rest -= vote.weight;
      if (rest <= 0) return vote.side;
    }
    return votes_.back().side;
  }

  std::array<Index, tiles_a_scale> tiles_{};
  std::vector<Vote> votes_;
  std::array<Image, 2> halves_;
  Resizer resize_;
};

}  // namespace pomona
