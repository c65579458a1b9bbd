// Whole detectors against mmdetection's stored answers. All have the paper's frozen layers, except that atss-mobile
// stands on torchvision's MobileNetV3 and trains every layer with batch statistics.
#include "pomona/models/any_detector.hpp"
#include "pomona/predict/detector.hpp"
#include "support/model_checks.hpp"

namespace pomona::test {
namespace {

DetectorNet frozen(DetectorNet net) {
  freeze_as_paper(net);
  return net;
}

void check_losses_and_assignment(const Subject<DetectorNet>& subject) {
  const auto& [oracle, net, renamed] = subject;
  Pass<Cpu, ObjectBatch> pass(net, oracle.training_batch(), PlanStyle::fast);
  std::vector<double> losses;
  for (const NamedLoss& loss : pass.recorded.read(pass.plan)) losses.push_back(loss.value);
  CHECK(largest_difference(losses, oracle["losses"]) <= 1e-4);
  if (!oracle.answers.tensors.contains("label_runs")) return;

  Pass<Cpu, ObjectBatch> unfused(net, oracle.training_batch(), PlanStyle::inspectable);
  std::vector<float> runs;
  int positives = 0;
  for (const auto& target : unfused.plan.read(unfused.plan.find<math::AnchorTarget>("assignment"))) {
    const auto label = static_cast<float>(target.label);
    if (runs.empty() || runs[runs.size() - 2] != label) runs.insert(runs.end(), {label, 0});
    ++runs.back();
    positives += target.positive() ? 1 : 0;
  }
  CHECK(runs == oracle["label_runs"]);
  CHECK(positives >= 30);
}

void check_detections(const Oracle& oracle, DetectorNet net) {
  net.settings.selection = net.settings.selection.with_limits(true);
  net.settings.input = {.short_side = oracle.inputs["test_scale"][1], .long_side = oracle.inputs["test_scale"][0]};
  Detector detector(std::move(net), Cpu{});
  int photo = 0;
  for (const auto& size : oracle.inputs["test_photos"]) {
    const std::vector<Detection> found = detector.candidates(formula_photo({size[0], size[1]}));
    const std::vector<float>& rows = oracle[text("detections.", photo++)];
    REQUIRE(6 * found.size() == rows.size());
    REQUIRE(found.size() >= 20);
    // Scores that differ by a rounding may swap places, so each row is looked for.
    for (auto row = rows.begin(); row != rows.end(); row += 6) {
      const auto same = [&](const Detection& own) {
        const std::vector corners{own.box.x1, own.box.y1, own.box.x2, own.box.y2};
        return distance(corners, std::vector(row, row + 4)) <= 1e-2 && std::abs(own.score - row[4]) <= 1e-5 &&
               static_cast<float>(own.label) == row[5];
      };
      CHECK(std::ranges::any_of(found, same));
    }
    CHECK(std::ranges::is_sorted(found, std::greater(), &Detection::score));
  }
}

void check_detector(const std::string& name, DetectorNet blank, const Rename& rename = std::identity()) {
  const Subject<DetectorNet> subject(name, std::move(blank), rename);
  check_losses_and_assignment(subject);
  check_gradients(subject, subject.oracle.training_batch());
  check_detections(subject.oracle, subject.net);
}

TEST_CASE("atss-r50 is mmdetection's") { check_detector("atss_r50", frozen(atss_r50(3))); }
TEST_CASE("retinanet-r50 is mmdetection's") { check_detector("retinanet_r50", frozen(retinanet_r50(3))); }
TEST_CASE("fsaf-r50 is mmdetection's") { check_detector("fsaf_r50", frozen(fsaf_r50(3))); }
TEST_CASE("faster-rcnn-r50 is mmdetection's") { check_detector("faster_rcnn_r50", frozen(faster_rcnn_r50(3))); }
TEST_CASE("cascade-rcnn-r50 is mmdetection's") { check_detector("cascade_rcnn_r50", frozen(cascade_rcnn_r50(3))); }
TEST_CASE("hrnet-w18 is mmdetection's") { check_detector("hrnet_w18", frozen(hrnet_w18(3))); }

TEST_CASE("libra-rcnn-r50 is mmdetection's, with so few samples that its samplers must choose") {
  auto config = libra_rcnn_r50(3).config();
  config.head.samples = 40;
  check_detector("libra_rcnn_r50", frozen(Rcnn<ResNet, Balanced<Fpn>>(config)));
}

TEST_CASE("atss-mobile is mmdetection's") {
  auto config = atss_mobile(3).config();
  config.backbone.norm_epsilon = 1e-3;
  check_detector("atss_mobile", AtssMobile(config), timm_names({}));
}

}  // namespace
}  // namespace pomona::test
