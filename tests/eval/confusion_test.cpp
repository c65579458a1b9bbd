#include "pomona/eval/confusion.hpp"

#include <doctest/doctest.h>

namespace pomona {
namespace {

using doctest::Approx;

Mask row(const std::vector<std::uint8_t>& labels) { return {static_cast<int>(labels.size()), 1, labels}; }

TEST_CASE("segmentation scores pool the pixels of all photos") {
  ConfusionMatrix matrix(3);
  matrix.add(row({0, 0, 0, 0, 0, 0, Mask::ignored}), row({0, 0, 0, 0, 1, 1, 2}));
  matrix.add(row({1, 1, 1, 2}), row({1, 1, 2, 2}));
  CHECK(matrix.at(0, 1) == 2);
  CHECK(matrix.at(1, 0) == 0);
  CHECK(matrix.iou(0) == 4.0 / 6);
  CHECK(matrix.iou(1) == 2.0 / 5);
  CHECK(matrix.iou(2) == 1.0 / 2);
  CHECK(matrix.mean_iou().value() == Approx((4.0 / 6 + 0.4 + 0.5) / 3));
  CHECK(matrix.pixel_accuracy().value() == Approx(0.7));
  CHECK(matrix.mean_pixel_accuracy().value() == Approx((4.0 / 6 + 2.0 / 3 + 1) / 3));
  CHECK(matrix.frequency_weighted_iou().value() == Approx(0.6 * 4 / 6 + 0.3 * 0.4 + 0.1 * 0.5));
}

TEST_CASE("a class with nothing to measure is left out of means") {
  ConfusionMatrix matrix(3);
  CHECK_FALSE(matrix.mean_iou());
  CHECK_FALSE(matrix.pixel_accuracy());
  matrix.add(row({0, 0}), row({0, 1}));
  CHECK(matrix.iou(1) == 0);
  CHECK_FALSE(matrix.iou(2));
  CHECK(matrix.mean_iou() == 0.25);
  CHECK(matrix.mean_pixel_accuracy() == 0.5);
}

TEST_CASE("a confusion matrix refuses masks that do not fit it") {
  ConfusionMatrix matrix(2);
  CHECK_THROWS_AS(matrix.add(row({0, 0}), row({0})), Error);
  CHECK_THROWS_AS(matrix.add(row({2}), row({0})), Error);
  CHECK_THROWS_AS(matrix.add(row({0}), row({Mask::ignored})), Error);
  CHECK_THROWS_AS(ConfusionMatrix(0), Error);
}

}  // namespace
}  // namespace pomona
