// Runs a detector over a labelled dataset, for scoring.
#pragma once

#include <functional>

#include "pomona/core/prefetch.hpp"
#include "pomona/data/dataset.hpp"
#include "pomona/data/image_file.hpp"

namespace pomona {

/// Every photo's candidates, in the dataset's order. `on_photo` is told how many photos are done.
template <class AnyDetector>
std::vector<std::vector<Detection>> detect_dataset(AnyDetector& detector, const Dataset& dataset,
                                                   const std::function<void(Index)>& on_photo = {}) {
  Prefetch<Image> photos(std::ssize(dataset.photos), decoding_threads() - 1,
                         [&](Index i) { return read_image(dataset.photos[i].path); });
  std::vector<std::vector<Detection>> per_photo;
  while (per_photo.size() < dataset.photos.size()) {
    per_photo.push_back(detector.candidates(photos.next()));
    if (on_photo) on_photo(std::ssize(per_photo));
  }
  return per_photo;
}

}  // namespace pomona
