// Turns scored detections into counts: where to cut the scores, and how far the counts then are from the truth.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "pomona/eval/matching.hpp"

namespace pomona {

struct CountScores {
  std::int64_t true_total = 0;
  std::int64_t counted_total = 0;
  double mean_absolute_error = 0;  ///< In objects a photo.
};

inline int count_detections(std::span<const Detection> detections, float threshold) {
  return static_cast<int>(std::ranges::count_if(detections, [&](const Detection& d) { return d.score >= threshold; }));
}

/// The cut at which the total count is nearest the truth, so that misses and false finds cancel. It lies halfway
/// between the last score counted and the next. 0.5 if nothing is found.
inline float choose_count_threshold(const Dataset& dataset, const std::vector<std::vector<Detection>>& per_photo) {
  using scoring::Verdict;
  struct Judged {
    float score;
    Verdict verdict;
  };
  std::vector<Judged> all;
  double objects = 0;
  for (const scoring::Ranking& ranking : scoring::rank(dataset, per_photo)) {
    const auto [objects_to_find, verdicts, taken] = scoring::match_as_coco(ranking, {});
    objects += static_cast<double>(objects_to_find);
    for (std::size_t i = 0; i < verdicts.size(); ++i) all.push_back({ranking.detections[i].score, verdicts[i]});
  }
  std::ranges::sort(all, std::greater(), &Judged::score);

  float threshold = 0.5F;
  double least_error = INFINITY, right = 0, wrong = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].verdict == Verdict::right) ++right;
    if (all[i].verdict == Verdict::wrong) ++wrong;
    const bool is_last = i + 1 == all.size();
    const float score = all[i].score;
    const float next = is_last ? score : all[i + 1].score;
    const double error = std::abs(right + wrong - objects);
    if ((is_last || next < score) && right > 0 && error < least_error) {
      least_error = error;
      // Halfway between adjacent floats may round down to the lower.
      threshold = std::max(std::midpoint(score, next), std::nextafter(next, score));
    }
  }
  return threshold;
}

/// All classes are counted together. Crowds are not in the true count.
inline CountScores score_counts(const Dataset& dataset, const std::vector<std::vector<Detection>>& per_photo,
                                float threshold) {
  scoring::require_valid(dataset, per_photo);
  CountScores scores;
  for (std::size_t i = 0; i < per_photo.size(); ++i) {
    const int truth = dataset.photos[i].objects_to_find();
    const int counted = count_detections(per_photo[i], threshold);
    scores.true_total += truth;
    scores.counted_total += counted;
    scores.mean_absolute_error += std::abs(counted - truth);
  }
  if (!per_photo.empty()) scores.mean_absolute_error /= static_cast<double>(per_photo.size());
  return scores;
}

}  // namespace pomona
