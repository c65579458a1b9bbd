// Average precision of boxes: COCO's, equal to pycocotools', and the area under Pascal VOC's curve.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "pomona/eval/matching.hpp"

namespace pomona {

/// A figure is absent when there is no object for it to measure.
struct ClassScores {
  std::string name;
  std::optional<double> ap;
  std::optional<double> ap50;
};

struct DetectionScores {
  std::optional<double> ap;  ///< The mean over classes and over IoU 0.50, 0.55, ..., 0.95.
  std::optional<double> ap50;
  std::optional<double> ap75;
  std::optional<double> ap_small;   ///< Objects of up to 32 x 32 pixels.
  std::optional<double> ap_medium;  ///< From there to 96 x 96.
  std::optional<double> ap_large;
  std::optional<double> recall;  ///< The share of objects found, averaged like `ap`.
  std::optional<double> voc_ap50;
  std::vector<ClassScores> classes;
  int detection_limit = 0;  ///< How many of a photo's best detections of each class COCO's figures looked at.
};

namespace scoring {

/// Precision against recall, each precision raised to the best at any higher recall.
class Curve {
 public:
  explicit Curve(const Matching& matching) : objects_(static_cast<double>(matching.objects_to_find)) {
    double judged = 0;
    for (const Verdict verdict : matching.verdicts) {
      if (verdict != Verdict::ignored) ++judged;
      if (verdict == Verdict::right) precisions_.push_back(static_cast<double>(precisions_.size() + 1) / judged);
    }
    const auto larger = [](double a, double b) { return std::max(a, b); };
    std::partial_sum(precisions_.rbegin(), precisions_.rend(), precisions_.rbegin(), larger);
  }

  std::optional<double> recall() const { return if_defined(recall_after(precisions_.size())); }

  std::optional<double> area() const {
    return if_defined(std::accumulate(precisions_.begin(), precisions_.end(), 0.0) / objects_);
  }

  /// The mean precision at 101 recalls. They are i * 0.01 as in NumPy: i / 100.0 differs in the last bit.
  std::optional<double> sampled_mean() const {
    double sum = 0;
    std::size_t point = 0;
    for (int i = 0; i <= 100; ++i) {
      while (point < precisions_.size() && recall_after(point + 1) < i * 0.01) ++point;
      if (point < precisions_.size()) sum += precisions_[point];
    }
    return if_defined(sum / 101);
  }

 private:
  double recall_after(std::size_t found) const { return static_cast<double>(found) / objects_; }
  std::optional<double> if_defined(double figure) const { return objects_ > 0 ? std::optional(figure) : std::nullopt; }

  double objects_;
  std::vector<double> precisions_;  // One for each right detection.
};

/// The mean of those figures that are defined.
class Mean {
 public:
  void add(std::optional<double> figure) {
    sum_ += figure.value_or(0);
    count_ += figure ? 1 : 0;
  }

  std::optional<double> value() const { return count_ > 0 ? std::optional(sum_ / count_) : std::nullopt; }

 private:
  double sum_ = 0;
  int count_ = 0;
};

/// NumPy's linspace(0.5, 0.95, 10), to the last bit.
inline constexpr double coco_ious[] = {0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95};

/// COCO's 100, unless a photo holds more objects: then ten for each, since COCO's own photos have about seven.
inline int detection_limit(const Dataset& dataset) {
  constexpr int coco_limit = 100;
  int most_objects = 0;
  for (const Photo& photo : dataset.photos) most_objects = std::max(most_objects, photo.objects_to_find());
  return most_objects > coco_limit ? 10 * most_objects : coco_limit;
}

}  // namespace scoring

/// `per_photo` follows the dataset's photos, in their own pixels and with the dataset's labels.
inline DetectionScores score_detections(const Dataset& dataset, const std::vector<std::vector<Detection>>& per_photo) {
  using namespace scoring;
  const int limit = detection_limit(dataset);
  Mean ap, ap50, ap75, small, medium, large, recall, voc_ap50;
  std::vector<ClassScores> classes;
  for (const Ranking& ranking : rank(dataset, per_photo)) {
    const auto curve = [&](double iou, AreaRange areas = {}) {
      return Curve(match_as_coco(ranking, {iou, areas, limit}));
    };
    Mean class_ap;
    for (const double iou : coco_ious) {
      const Curve all_sizes = curve(iou);
      class_ap.add(all_sizes.sampled_mean());
      recall.add(all_sizes.recall());
      small.add(curve(iou, {.most = 32 * 32}).sampled_mean());
      medium.add(curve(iou, {.least = 32 * 32, .most = 96 * 96}).sampled_mean());
      large.add(curve(iou, {.least = 96 * 96}).sampled_mean());
    }
    classes.push_back({dataset.classes[classes.size()], class_ap.value(), curve(0.5).sampled_mean()});
    ap.add(classes.back().ap);
    ap50.add(classes.back().ap50);
    ap75.add(curve(0.75).sampled_mean());
    voc_ap50.add(Curve(match_as_voc(ranking)).area());
  }
  return {ap.value(),    ap50.value(),   ap75.value(),     small.value(), medium.value(),
          large.value(), recall.value(), voc_ap50.value(), classes,       limit};
}

}  // namespace pomona
