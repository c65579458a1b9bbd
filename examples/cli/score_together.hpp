// Scoring after training, in which each process takes a run of the photos and all get the whole result.
#pragma once

#include "evaluate.hpp"
#include "pomona/report/segmentation_report.hpp"
#include "progress.hpp"

namespace cli {

inline PerPhoto detect_together(const DetectorNet& net, Dataset dataset, const Engine& engine,
                                const Processes& processes) {
  dataset.photos = processes.share_of(dataset.photos);
  std::vector<Detection> found;
  std::vector<std::size_t> counts;
  for (const std::vector<Detection>& in_photo : detect_all(net, dataset, engine)) {
    found.insert(found.end(), in_photo.begin(), in_photo.end());
    counts.push_back(in_photo.size());
  }
  found = processes.join(std::move(found));
  PerPhoto all;
  std::span rest(found);
  for (const std::size_t count : processes.join(std::move(counts))) {
    all.emplace_back(rest.begin(), rest.first(count).end());
    rest = rest.subspan(count);
  }
  return all;
}

inline MaskScores segment_together(const Segmenter& segmenter, const MaskDataset& dataset, const Processes& processes) {
  Progress progress("segmenting");
  const MaskDataset share{dataset.classes, processes.share_of(dataset.photos)};
  const MaskScores own =
      score_each_photo(segmenter, share, [&](Index done) { progress.update(done, std::ssize(share.photos)); });
  MaskScores all{ConfusionMatrix(own.confusion.classes()), processes.join(own.errors)};
  for (int truth = 0; truth < own.confusion.classes(); ++truth) {
    for (int predicted = 0; predicted < own.confusion.classes(); ++predicted) {
      for (const std::int64_t pixels : processes.join(std::vector{own.confusion.at(truth, predicted)}))
        all.confusion.add(truth, predicted, pixels);
    }
  }
  return all;
}

}  // namespace cli
