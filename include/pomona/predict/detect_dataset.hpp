// Runs a detector over a labelled dataset, for scoring.
#pragma once

#include <functional>

#include "pomona/data/read_photo.hpp"
#include "pomona/predict/detector.hpp"

namespace pomona {

/// Every photo's candidates, in the dataset's order. `on_photo` is told how many photos are done.
inline std::vector<std::vector<Detection>> detect_dataset(const Detector& detector, const Dataset& dataset,
                                                          const std::function<void(Index)>& on_photo = {}) {
  Prefetch<PreparedPhoto> photos(std::ssize(dataset.photos), detector.photos_ahead(),
                                 [&](Index i) { return detector.prepare(read_photo(dataset.photos[i])); });
  std::vector<std::vector<Detection>> per_photo;
  while (per_photo.size() < dataset.photos.size()) {
    per_photo.push_back(detector.candidates(photos.next()));
    if (on_photo) on_photo(std::ssize(per_photo));
  }
  return per_photo;
}

}  // namespace pomona
