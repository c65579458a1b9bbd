// When a run validates, and on how many photos. Both follow from counts of pixels and never from a clock, so a resumed
// run draws the same curve.
#pragma once

#include <cmath>
#include <numeric>

#include "pomona/train/checkpoint.hpp"

namespace pomona::training {

/// Indices of photos, spread evenly, that hold about `affordable` pixels. There is at least one.
inline std::vector<std::size_t> spread_within(const std::vector<Index>& pixels, double affordable) {
  const auto all = static_cast<double>(pixels.size());
  const double share = affordable / std::accumulate(pixels.begin(), pixels.end(), 0.0);
  std::vector<std::size_t> photos(static_cast<std::size_t>(std::clamp(share * all, 1.0, all)));
  for (std::size_t i = 0; i < photos.size(); ++i) photos[i] = (2 * i + 1) * pixels.size() / (2 * photos.size());
  return photos;
}

/// Only the first process scores, so a photo that cannot be read leaves no other waiting.
class Validator {
 public:
  /// Of the pixels that training sees. Predicting a pixel costs a third to a half of what learning from it does.
  static constexpr double pixel_share = 1.0 / 16;
  static constexpr double most_checks = 20;

  /// `options` must outlive this.
  Validator(const RunOptions& options, Index steps, Index pixels_a_step) : options_(&options) {
    if (options.validation) {
      plan(options.validation->pixels(), steps, pixel_share * static_cast<double>(steps * pixels_a_step));
    }
    due_ = options.processes.from_first(std::move(due_));
  }

  void forget_other_photos(RunHistory& history) const {
    if (!options_->validation || history.scored_on == options_->validation->fingerprint) return;
    history.scores.clear();
    history.scored_on = options_->validation->fingerprint;
  }

  /// Returns what went wrong, if anything: a point on a curve is not worth a run.
  std::string score_if_due(Index step, auto& trainer, RunHistory& history) const {
    if (!std::ranges::binary_search(due_, step)) return "";
    trainer.store();
    try {
      if (options_->processes.rank == 0) history.scores[step] = options_->validation->score(photos_);
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  }

 private:
  /// The budget is shared between more checks and more photos, since a score of few photos is mostly noise.
  void plan(const std::vector<Index>& pixels, Index steps, double budget) {
    if (pixels.empty()) return;
    const double total = std::accumulate(pixels.begin(), pixels.end(), 0.0);
    const double affordable_photos = budget / total * static_cast<double>(pixels.size());
    photos_ = spread_within(pixels, budget / std::clamp(std::sqrt(affordable_photos / 2), 4.0, most_checks));
    double cost = 0;
    for (const std::size_t photo : photos_) cost += static_cast<double>(pixels[photo]);
    const Index checks = std::min(static_cast<Index>(std::min(budget / cost, most_checks)), steps);
    for (Index check = 1; check <= checks; ++check) due_.push_back(check * steps / checks - 1);
  }

  const RunOptions* options_;
  std::vector<std::size_t> photos_;
  std::vector<Index> due_;
};

}  // namespace pomona::training
