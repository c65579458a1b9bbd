// ATSS assignment, losses and selection on head outputs that the test chooses.
#include <doctest/doctest.h>

#include <set>

#include "pomona/cpu/reference.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/models/atss.hpp"

namespace pomona::test {
namespace {

using G = InferenceGraph<Reference<double>>;
using Cells = std::set<Index>;

struct Scene {
  Parameters parameters;
  Parameters unused;
  AtssHead head{unused, {32, 8}, {}};
  G graph{parameters};
  Runtime<G::Backend> runtime{parameters, {}, Mode::inference};
  Shape cells{1, 1, 5};
  std::optional<Plan<G>> plan;
  std::vector<RealTensor<G>> losses;
  Detections<G> detections;

  /// The head's outputs are constants.
  Scene(Extent size, std::vector<Target> targets, const SelectionRules& rules = SelectionRules{}.with_limits(true)) {
    for (int level = 0; level < 5; ++level)
      cells.extents[level] = cells.with_extent(size).strided(8 << level).extents[0];
    const Photos photos(graph, 1, size);
    const auto count = static_cast<int>(targets.size());
    targets.emplace_back();
    const Objects objects(graph, 1, count + 1);
    const DenseOutputs<G> outputs{graph.input("logits", cells), graph.input("deltas", cells.with_channels(4)),
                                  graph.input("centerness", cells)};
    losses = head.losses(outputs, photos, objects);
    detections = head.detections(outputs, photos, rules);
    plan.emplace(graph, runtime, PlanStyle::inspectable);
    plan->write(photos.sizes, std::vector{size});
    plan->write(objects.targets, targets);
    plan->write(objects.counts, std::vector{math::BatchObjects::Counts{count, count}});
    plan->write(outputs.class_logits, std::vector(cells.pixels(), -2.0));
    plan->write(outputs.deltas, std::vector(4 * cells.pixels(), 0.25));
    plan->write(*outputs.centerness_logits, std::vector(cells.pixels(), 0.5));
    plan->run();
  }

  Cells positives_of(int object) {
    const auto targets = plan->read(plan->find<math::AnchorTarget>("assignment"));
    Cells found;
    for (Index anchor = 0; anchor < std::ssize(targets); ++anchor) {
      if (targets[anchor].object == object) found.insert(anchor);
    }
    return found;
  }

  auto candidates() { return plan->read(plan->find<math::AtssCandidates>("assignment.candidates")); }
  double loss(int term) { return plan->read(losses[term])[0]; }
  int detection_count() { return plan->read(detections.counts)[0]; }
};

TEST_CASE("two overlapping objects give mmdetection's thresholds, positives and losses") {
  Scene scene({800, 800}, {{{254, 307, 348, 401}}, {{301, 330, 426, 455}}});
  const std::vector<float> thresholds = scene.plan->read(scene.plan->find<float>("assignment.thresholds"));
  CHECK(std::abs(thresholds[0] - 0.456520) <= 1e-6);
  CHECK(std::abs(thresholds[1] - 0.502542) <= 1e-6);
  CHECK(scene.positives_of(0) == Cells{4337, 4338, 4436, 4437, 4438, 4439, 4537, 4538, 4539, 11068, 11069, 11070, 11118,
                                       11119, 11120, 11168, 11169, 11170});
  CHECK(scene.positives_of(1) == Cells{11173, 11222, 11223, 11224, 11272, 11273, 11274, 11322, 11323});
  CHECK(std::abs(scene.loss(0) - 1.079638) <= 1e-6);
  CHECK(std::abs(scene.loss(1) - 0.875673) <= 1e-6);
  CHECK(std::abs(scene.loss(2) - 0.627704) <= 1e-6);
}

TEST_CASE("equally near anchors go by index") {
  // The centre lies between four cells, so the third ring holds eight anchors at one distance, of which five fit.
  Scene scene({128, 128}, {{{20, 20, 68, 68}}});
  const auto finest = scene.candidates()[0];
  CHECK(std::vector(finest.cells, finest.cells + finest.count) == std::vector{85, 86, 101, 102, 69, 70, 84, 87, 100});
}

TEST_CASE("an anchor that two objects overlap equally goes to the earlier one") {
  const Target left{{24, 32, 88, 96}};
  const Target right{{40, 32, 104, 96}};
  constexpr Index between = 8 * 16 + 8;
  REQUIRE(Scene({128, 128}, {right}).positives_of(0).contains(between));
  CHECK(Scene({128, 128}, {left, right}).positives_of(0).contains(between));
  CHECK(Scene({128, 128}, {right, left}).positives_of(0).contains(between));
  CHECK(Scene({128, 128}, {left, left}).positives_of(1).empty());
}

TEST_CASE("the windowed search finds the nine nearest of all anchors") {
  Random random(3);
  for (int trial = 0; trial < 30; ++trial) {
    const Extent size{32 * (1 + random.below(3)), 32 * (1 + random.below(50))};
    const auto x = static_cast<float>(4 * random.below(size.width / 4 + 1));
    const auto y = static_cast<float>(4 * random.below(size.height / 4 + 1));
    Scene scene(size, {{{x - 9, y - 9, x + 9, y + 9}}});
    for (int level = 0; level < 5; ++level) {
      const Extent extent = scene.cells.extents[level];
      std::vector<int> all(extent.area());
      std::iota(all.begin(), all.end(), 0);
      std::ranges::stable_sort(all, {}, [&](int cell) {
        const auto [row, column] = std::div(cell, extent.width);
        return std::pow(column * (8 << level) - static_cast<int>(x), 2) +
               std::pow(row * (8 << level) - static_cast<int>(y), 2);
      });
      all.resize(std::min<std::size_t>(all.size(), 9));
      const auto found = scene.candidates()[level];
      CHECK(std::vector(found.cells, found.cells + found.count) == all);
    }
  }
}

TEST_CASE("a photo with no objects has only a class loss") {
  Scene scene({64, 96}, {});
  const double p = 1 / (1 + std::exp(2.0));
  CHECK(scene.loss(0) == doctest::Approx(-0.75 * p * p * std::log(1 - p) * static_cast<double>(scene.cells.pixels())));
  CHECK(scene.loss(1) == 0);
  CHECK(scene.loss(2) == 0);
}

TEST_CASE("only mmdetection's rules cap the detections") {
  CHECK(Scene({512, 512}, {}).detection_count() == 100);
  Scene unsuppressed({512, 512}, {}, {.nms_iou = 1});
  CHECK(unsuppressed.detection_count() == unsuppressed.cells.pixels());
  CHECK(Scene({512, 512}, {}, {.least_score = 0.12}).detection_count() == 0);
}

}  // namespace
}  // namespace pomona::test
