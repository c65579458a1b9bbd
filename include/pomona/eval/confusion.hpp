// Segmentation scores, all from one count of pixels by true and predicted class over a whole test set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/data/mask.hpp"

namespace pomona {

/// A score with no pixel to measure is absent, and is left out of means.
class ConfusionMatrix {
 public:
  explicit ConfusionMatrix(int classes) : classes_(classes) {
    require(classes >= 1 && classes <= Mask::ignored, "a mask has from 1 to 255 classes, not ", classes);
    counts_.assign(classes, std::vector<std::int64_t>(classes));
  }

  /// Pixels that the truth ignores enter nothing.
  void add(const Mask& truth, const Mask& predicted) {
    require_size(predicted, truth.size());
    for (std::size_t i = 0; i < truth.labels.size(); ++i) {
      const int row = truth.labels[i], column = predicted.labels[i];
      if (row == Mask::ignored) continue;
      require(row < classes_ && column < classes_, "a pixel of class ", row, " is predicted as ", column,
              ", but there are only ", classes_, " classes");
      ++counts_[row][column];
    }
  }

  void add(int truth, int predicted, std::int64_t pixels) { counts_.at(truth).at(predicted) += pixels; }

  ConfusionMatrix& operator+=(const ConfusionMatrix& other) {
    for (int truth = 0; truth < other.classes_; ++truth) {
      for (int predicted = 0; predicted < other.classes_; ++predicted)
        add(truth, predicted, other.at(truth, predicted));
    }
    return *this;
  }

  int classes() const { return classes_; }
  std::int64_t at(int truth, int predicted) const { return counts_.at(truth).at(predicted); }

  std::optional<double> iou(int label) const {
    return ratio(at(label, label), true_pixels(label) + predicted_pixels(label) - at(label, label));
  }

  /// The share of the class's pixels that were found.
  std::optional<double> accuracy(int label) const { return ratio(at(label, label), true_pixels(label)); }

  /// The background counts as a class.
  std::optional<double> mean_iou() const { return mean(&ConfusionMatrix::iou, Weight::equal); }
  std::optional<double> frequency_weighted_iou() const { return mean(&ConfusionMatrix::iou, Weight::by_pixels); }
  std::optional<double> mean_pixel_accuracy() const { return mean(&ConfusionMatrix::accuracy, Weight::equal); }
  std::optional<double> pixel_accuracy() const { return mean(&ConfusionMatrix::accuracy, Weight::by_pixels); }

 private:
  enum class Weight { equal, by_pixels };
  using Score = std::optional<double> (ConfusionMatrix::*)(int) const;

  template <class Number>
  static std::optional<double> ratio(Number part, Number whole) {
    if (whole == 0) return std::nullopt;
    return static_cast<double>(part) / static_cast<double>(whole);
  }

  std::int64_t true_pixels(int label) const {
    std::int64_t sum = 0;
    for (const std::int64_t count : counts_[label]) sum += count;
    return sum;
  }

  std::int64_t predicted_pixels(int label) const {
    std::int64_t sum = 0;
    for (const std::vector<std::int64_t>& row : counts_) sum += row[label];
    return sum;
  }

  std::optional<double> mean(Score score_of, Weight weighting) const {
    double sum = 0, weights = 0;
    for (int label = 0; label < classes_; ++label) {
      const std::optional<double> score = (this->*score_of)(label);
      if (!score) continue;
      const double weight = weighting == Weight::equal ? 1 : static_cast<double>(true_pixels(label));
      sum += weight * *score;
      weights += weight;
    }
    return ratio(sum, weights);
  }

  int classes_;
  std::vector<std::vector<std::int64_t>> counts_;
};

}  // namespace pomona
