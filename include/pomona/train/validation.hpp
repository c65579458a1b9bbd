// Datasets as a run's Validation:
//     options.validation = validation_on(photos, net, [](auto now) { return Detector(std::move(now), Cpu{}); });
#pragma once

#include "pomona/eval/average_precision.hpp"
#include "pomona/predict/detect_dataset.hpp"
#include "pomona/predict/segment_dataset.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/train/run_settings.hpp"

namespace pomona {
namespace training {

/// At most: a photo far larger than those of training may turn out to need a coarser scale.
inline double pixels_seen(Extent photo, const DetectorSettings& settings) {
  const InputSize& input = settings.input;
  const bool outsize = input.is_outsize(photo);
  const double scale = outsize ? input.least_scale : input.scale_of(photo);
  const double with_overlap = outsize || input.tile > 0 ? scale / (1 - input.overlap) : scale;
  return static_cast<double>(photo.area()) * with_overlap * with_overlap;
}

inline double pixels_seen(Extent photo, const SegmenterSettings& settings) {
  const Tiling tiling = segmenter_tiling(working_size(photo, settings), settings);
  return static_cast<double>(tiling.count() * tiling.tile.area());
}

/// For each photo of a Dataset or a MaskDataset.
template <class Data, class Settings>
std::vector<Index> pixels_of_each(const Data& dataset, const Settings& settings) {
  std::vector<Index> pixels;
  for (const auto& photo : dataset.photos) pixels.push_back(1 + std::llround(pixels_seen(photo.size, settings)));
  return pixels;
}

template <class Data>
Data with_photos(const Data& dataset, const std::vector<std::size_t>& indices) {
  Data part{dataset.classes};
  for (const std::size_t index : indices) part.photos.push_back(dataset.photos[index]);
  return part;
}

inline Scores those_defined(const std::map<std::string, std::optional<double>>& figures) {
  Scores scores;
  for (const auto& [name, figure] : figures) {
    if (figure) scores[name] = *figure;
  }
  return scores;
}

template <class Data, class Settings>
Validation validation(const Data& dataset, const Settings& settings, std::function<Scores(const Data&)> score) {
  Fingerprint all;
  for (const auto& photo : dataset.photos) add_labels(all.add_file(photo.path), photo);
  return {all.name(), [&] { return pixels_of_each(dataset, settings); },
          [&dataset, score = std::move(score)](const auto& indices) { return score(with_photos(dataset, indices)); }};
}

}  // namespace training

/// Gives "ap50" and "ap". The dataset has the classes of the training data, and it and `net` must outlive the run.
/// `detector_of(net)` gives a Detector.
template <class Net, class DetectorOf>
Validation validation_on(const Dataset& dataset, const Net& net, DetectorOf detector_of) {
  return training::validation<Dataset>(dataset, net.settings, [&net, detector_of](const Dataset& part) {
    const DetectionScores scores = score_detections(part, detect_dataset(detector_of(net), part));
    return training::those_defined({{"ap50", scores.ap50}, {"ap", scores.ap}});
  });
}

/// Gives "miou" and "pixel_accuracy", of the model as the recipe would finish it. `segmenter_of(net)` gives a
/// Segmenter.
template <class Net, class SegmenterOf>
Validation validation_on(const MaskDataset& dataset, const Net& net, const Recipe& recipe, SegmenterOf segmenter_of) {
  const auto score = [&net, handicap = recipe.background_handicap, segmenter_of](const MaskDataset& part) {
    Net finished = net;
    finished.class_biases().front() -= handicap;
    const ConfusionMatrix confusion = score_segmenter(segmenter_of(std::move(finished)), part);
    return training::those_defined({{"miou", confusion.mean_iou()}, {"pixel_accuracy", confusion.pixel_accuracy()}});
  };
  return training::validation<MaskDataset>(dataset, net.settings, score);
}

}  // namespace pomona
