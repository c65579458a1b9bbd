// What a segmenter got right and wrong, as parts of a page.
#pragma once

#include "pomona/eval/confusion.hpp"
#include "pomona/report/page.hpp"
#include "pomona/report/picture.hpp"

namespace pomona::html {

inline constexpr Rgb missed_colour{255, 96, 48}, invented_colour{60, 160, 255}, swapped_colour{255, 230, 0};

/// Dims the pixels that are right or ignored.
inline void draw_errors(Image& image, const Mask& truth, const Mask& predicted) {
  for (std::size_t i = 0; i < truth.labels.size(); ++i) {
    const std::uint8_t label = truth.labels[i], guess = predicted.labels[i];
    const auto dim = static_cast<std::uint8_t>(image.rgb[3 * i + 1] / 2);
    Rgb colour = guess == 0 ? missed_colour : label == 0 ? invented_colour : swapped_colour;
    if (label == guess || label == Mask::ignored) colour = {dim, dim, dim};
    std::ranges::copy(colour, &image.rgb[3 * i]);
  }
}

inline Html mask_legend(const std::vector<std::string>& classes) {
  Html keys;
  for (std::size_t label = 1; label < classes.size(); ++label)
    keys += key(css(picture::mask_colour(static_cast<std::uint8_t>(label))), classes[label]);
  return tag("p", keys);
}

/// The labels, the prediction and the errors, side by side.
inline Html mask_panels(const Image& photo, const Mask& truth, const Mask& predicted) {
  const Image small = shrunk(photo, 640);
  const Mask labels = resize(truth, small.size()), guesses = resize(predicted, small.size());
  Image labelled = small, guessed = small, errors = small;
  draw_mask(labelled, labels);
  draw_mask(guessed, guesses);
  draw_errors(errors, labels, guesses);
  return panels(figure(photo_of(labelled, small.size()), "Labels") +
                figure(photo_of(guessed, small.size()), "Prediction") +
                figure(photo_of(errors, small.size()), "Errors",
                       key(css(missed_colour), "missed") + key(css(invented_colour), "false") +
                           key(css(swapped_colour), "another class")));
}

inline Html class_table(const std::vector<std::string>& classes, const ConfusionMatrix& confusion) {
  std::vector<Row> rows;
  for (int label = 0; label < confusion.classes(); ++label) {
    Index labelled = 0, predicted = 0;
    for (int other = 0; other < confusion.classes(); ++other) {
      labelled += confusion.at(label, other);
      predicted += confusion.at(other, label);
    }
    const auto precision = share(static_cast<double>(confusion.at(label, label)), static_cast<double>(predicted));
    rows.push_back({classes[label], grouped(labelled), fixed(precision) + bar(precision),
                    fixed(confusion.accuracy(label)) + bar(confusion.accuracy(label)),
                    fixed(confusion.iou(label)) + bar(confusion.iou(label))});
  }
  return table({"Class", "Labelled pixels", "Precision", "Recall", "IoU"}, rows);
}

}  // namespace pomona::html
