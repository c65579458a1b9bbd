// Whole models against mmdetection's stored answers. atss-r50 has the paper's frozen layers; atss-mobile stands on
// torchvision's MobileNetV3 and trains every layer with batch statistics.
#include <doctest/doctest.h>

#include "pomona/models/atss.hpp"
#include "pomona/predict/detector.hpp"
#include "support/model_checks.hpp"

namespace pomona::test {
namespace {

struct R50 {
  static constexpr const char* name = "atss_r50";
  static TensorFile with_our_names(TensorFile file) { return file; }

  static AtssResNet blank() {
    AtssResNet net = atss_r50(3);
    net.freeze_as_paper();
    return net;
  }
};

struct Mobile {
  static constexpr const char* name = "atss_mobile";

  static TensorFile with_our_names(TensorFile file) { return with_timm_names(std::move(file), {}); }
  static AtssMobile blank() { return {{.norm_epsilon = 1e-3}, {.width = 64}, {.classes = 3, .tower_depth = 2}}; }
};

TEST_CASE_TEMPLATE("assignments and fp32 losses are mmdetection's", Model, R50, Mobile) {
  const auto& [oracle, net] = subject<Model>();
  for (const PlanStyle style : {PlanStyle::fast, PlanStyle::inspectable}) {
    Pass<Cpu, ObjectBatch> pass(net, oracle.training_batch(), style);
    const std::vector<NamedLoss> losses = pass.recorded.read(pass.plan);
    REQUIRE(losses.size() == 3);
    for (std::size_t i = 0; i < 3; ++i) {
      INFO(losses[i].name);
      CHECK(std::abs(losses[i].value - oracle["losses"][i]) <= 1e-4);
    }
    if (style == PlanStyle::fast) continue;

    std::vector<float> labels;
    std::vector<float> boxes;
    for (const auto& target : pass.plan.read(pass.plan.template find<math::AnchorTarget<float>>("assignment"))) {
      labels.push_back(static_cast<float>(target.label));
      if (target.positive()) boxes.insert(boxes.end(), {target.box.x1, target.box.y1, target.box.x2, target.box.y2});
    }
    CHECK(labels == oracle["assigned_labels"]);
    CHECK(boxes == oracle["assigned_boxes"]);
    CHECK(boxes.size() / 4 >= 30);
  }
}

TEST_CASE_TEMPLATE("gradients and running statistics in double are mmdetection's", Model, R50, Mobile) {
  check_gradients<Model>(subject<Model>().oracle.training_batch());
}

TEST_CASE_TEMPLATE("detections are mmdetection's", Model, R50, Mobile) {
  const Oracle& oracle = subject<Model>().oracle;
  auto net = subject<Model>().net;
  net.settings.selection = SelectionRules::mmdetection();
  net.settings.input = {.short_side = oracle.inputs["test_scale"][1], .long_side = oracle.inputs["test_scale"][0]};
  Detector detector(std::move(net), Cpu{});
  int photo = 0;
  for (const auto& size : oracle.inputs["test_photos"]) {
    const std::vector<Detection> found = detector.candidates(formula_photo({size[0], size[1]}));
    const std::vector<float>& rows = oracle[text("detections.", photo++)];
    REQUIRE(6 * found.size() == rows.size());
    REQUIRE(found.size() >= 20);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto& [box, score, label] = found[i];
      const float* expected = &rows[6 * i];
      CHECK(distance(std::vector{box.x1, box.y1, box.x2, box.y2}, std::vector(expected, expected + 4)) <= 1e-2);
      CHECK(std::abs(score - expected[4]) <= 1e-5);
      CHECK(label == expected[5]);
    }
  }
}

}  // namespace
}  // namespace pomona::test
