#include "pomona/eval/counting.hpp"

#include <doctest/doctest.h>

#include "pomona/core/random.hpp"

namespace pomona {
namespace {

/// One photo with an object in each of the first `objects` slots of a row.
Dataset row_of(int objects) {
  Dataset dataset{{"apple"}, {{}}};
  for (int slot = 0; slot < objects; ++slot)
    dataset.photos[0].objects.push_back({{20.0 * slot, 0, 20.0 * slot + 10, 10}});
  return dataset;
}

Detection in_slot(int slot, float score) {
  return {BasicBox<int>{20 * slot, 0, 20 * slot + 10, 10}.as<float>(), score};
}

TEST_CASE("the threshold lies halfway between the last score counted and the next") {
  CHECK(choose_count_threshold(row_of(2), {{in_slot(0, 0.875F), in_slot(5, 0.25F), in_slot(1, 0.5F)}}) == 0.375F);
  CHECK(choose_count_threshold(row_of(1), {{in_slot(0, 0.25F)}}) == 0.25F);
}

TEST_CASE("the threshold separates even adjacent scores") {
  const float above = std::nextafter(0.25F, 1.0F);
  CHECK(choose_count_threshold(row_of(1), {{in_slot(0, above), in_slot(5, 0.25F)}}) == above);
}

TEST_CASE("with nothing found the threshold is a half") {
  CHECK(choose_count_threshold(row_of(1), {{}}) == 0.5F);
  CHECK(choose_count_threshold(row_of(0), {{in_slot(5, 0.25F)}}) == 0.5F);
}

TEST_CASE("no cut gives a truer total than the one chosen, however scores tie") {
  constexpr int objects = 12;
  Random random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<Detection> found;
    for (int slot = 4; slot < 30; ++slot) {
      const int sixteenths = 1 + random.below(8) + (slot < objects ? 4 : 0);
      found.push_back(in_slot(slot, static_cast<float>(sixteenths) / 16));
    }
    const auto error = [&](float cut) { return std::abs(count_detections(found, cut) - objects); };
    const int chosen = error(choose_count_threshold(row_of(objects), {found}));
    const float best_right = std::ranges::max(std::span(found).first(objects - 4), {}, &Detection::score).score;
    for (const Detection& detection : found) CHECK(chosen <= error(std::min(detection.score, best_right)));
  }
}

TEST_CASE("counts include a score equal to the threshold, and errors do not cancel") {
  Dataset dataset = row_of(3);
  dataset.photos.push_back({.objects = {{.box = {0, 0, 9, 9}, .crowd = true}}});
  const CountScores scores = score_counts(dataset, {{in_slot(0, 0.5F), in_slot(1, 0.4F)}, {in_slot(7, 0.9F)}}, 0.5F);
  CHECK(scores.true_total == 3);
  CHECK(scores.counted_total == 2);
  CHECK(scores.mean_absolute_error == 1.5);
}

}  // namespace
}  // namespace pomona
