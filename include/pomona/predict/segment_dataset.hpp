// Scores a segmenter on photos with masks.
#pragma once

#include "pomona/core/prefetch.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/eval/confusion.hpp"

namespace pomona {

/// Such as a Segmenter.
using SegmentPhoto = std::function<Mask(const Image&)>;

struct MaskScores {
  ConfusionMatrix confusion;
  /// For each photo, the share of its labelled pixels that are wrong.
  std::vector<double> errors;
};

/// The dataset has the segmenter's classes. `on_photo` is told how many photos are done.
inline MaskScores score_each_photo(const SegmentPhoto& segmenter, const MaskDataset& dataset,
                                   const std::function<void(Index)>& on_photo = {}) {
  Prefetch<std::pair<Image, Mask>> pairs(std::ssize(dataset.photos), decoding_threads() - 1, [&](Index i) {
    return std::pair(read_photo(dataset.photos[i]), read_mask(dataset.photos[i]));
  });
  MaskScores scores{ConfusionMatrix(static_cast<int>(dataset.classes.size()))};
  for (Index done = 1; done <= std::ssize(dataset.photos); ++done) {
    const auto [photo, truth] = pairs.next();
    ConfusionMatrix own(scores.confusion.classes());
    own.add(truth, segmenter(photo));
    scores.confusion += own;
    scores.errors.push_back(1 - own.pixel_accuracy().value_or(1));
    if (on_photo) on_photo(done);
  }
  return scores;
}

inline ConfusionMatrix score_segmenter(const SegmentPhoto& segmenter, const MaskDataset& dataset,
                                       const std::function<void(Index)>& on_photo = {}) {
  return score_each_photo(segmenter, dataset, on_photo).confusion;
}

}  // namespace pomona
