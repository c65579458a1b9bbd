// A segmenter's part of the training report: each class's precision and recall, and the photos with the most errors.
#pragma once

#include "pomona/predict/segment_dataset.hpp"
#include "pomona/report/mask_errors.hpp"
#include "pomona/report/training_report.hpp"

namespace pomona {

/// It segments the worst photos again.
inline Assessment assess(const MaskDataset& dataset, const MaskScores& scores, const SegmentPhoto& segmenter) {
  using namespace html;
  Html worst;
  for (const std::size_t i : indices_of_largest(scores.errors, 4)) {
    const MaskedPhoto& photo = dataset.photos[i];
    const Image image = read_photo(photo);
    worst += tag("p", tag("b", photo.name) + text(": ", percent(scores.errors[i]), " of its pixels are wrong")) +
             mask_panels(image, read_mask(photo), segmenter(image));
  }
  return {
      {{fixed(scores.confusion.mean_iou()), "mean IoU"},
       {fixed(scores.confusion.pixel_accuracy()), "pixel accuracy"},
       {grouped(std::ssize(dataset.photos)), "photos scored"}},
      section("Precision and recall",
              "Precision is the share of a class's predicted pixels that are right, and recall the share of its "
              "labelled pixels that are found. IoU counts both kinds of error.",
              class_table(dataset.classes, scores.confusion)) +
          section("The worst photos",
                  "Those with the largest share of wrong pixels. Look for wrong labels first. Thin errors along "
                  "edges are normal; whole parts that are missed or false are not.",
                  worst.markup().empty() ? tag("p", "No photo has a mistake.") : mask_legend(dataset.classes) + worst)};
}

}  // namespace pomona
