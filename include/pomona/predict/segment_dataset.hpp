// Scores a segmenter on photos with masks.
#pragma once

#include "pomona/core/prefetch.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/eval/confusion.hpp"

namespace pomona {

/// `segmenter` maps an Image to a Mask of the dataset's classes. `on_photo` is told how many photos are done.
template <class AnySegmenter>
ConfusionMatrix score_segmenter(AnySegmenter& segmenter, const MaskDataset& dataset,
                                const std::function<void(Index)>& on_photo = {}) {
  Prefetch<std::pair<Image, Mask>> pairs(std::ssize(dataset.photos), decoding_threads() - 1, [&](Index i) {
    return std::pair(read_photo(dataset.photos[i]), read_mask(dataset.photos[i]));
  });
  ConfusionMatrix confusion(static_cast<int>(dataset.classes.size()));
  for (Index done = 1; done <= std::ssize(dataset.photos); ++done) {
    const auto [photo, truth] = pairs.next();
    confusion.add(truth, segmenter(photo));
    if (on_photo) on_photo(done);
  }
  return confusion;
}

}  // namespace pomona
