// Whole models against mmdetection's stored answers. atss-r50 has the paper's frozen layers; atss-mobile stands on
// torchvision's MobileNetV3 and trains every layer with batch statistics.
#include <doctest/doctest.h>

#include "pomona/cpu/backend.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/store/published_weights.hpp"
#include "support/distance.hpp"
#include "support/oracle.hpp"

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

  static TensorFile with_our_names(TensorFile file) {
    published::rename_prefix(file, "backbone.", "");
    published::rename_torchvision_mobilenet(file, {});
    for (const std::string part : {"conv_stem", "bn1", "blocks"}) published::rename_prefix(file, part, "backbone." + part);
    return file;
  }

  static AtssMobile blank() { return {{.norm_epsilon = 1e-3}, {.width = 64}, {.classes = 3, .tower_depth = 2}}; }
};

template <class Model>
struct Subject {
  Oracle oracle{Model::name};
  decltype(Model::blank()) net = Model::blank();

  Subject() { import_mmdetection(net, Model::with_our_names(oracle.weights())); }

  TensorFile answers_under(const std::string& prefix) const {
    TensorFile file = oracle.answers;
    std::erase_if(file.tensors, [&](const auto& entry) { return !entry.first.starts_with(prefix); });
    published::rename_prefix(file, prefix, "");
    return Model::with_our_names(file);
  }
};

template <class Model>
const Subject<Model>& subject() {
  static const Subject<Model> shared;
  return shared;
}

/// One forward and backward pass.
template <class Backend>
struct Pass {
  using G = TrainingGraph<Backend>;
  Runtime<Backend> runtime;
  G graph;
  RecordedLosses<G> recorded;
  Plan<G> plan;

  Pass(const auto& net, const Batch& batch, PlanStyle style)
      : runtime(net.parameters, {}, Mode::training),
        graph(net.parameters),
        recorded(graph, net, batch),
        plan(graph, runtime, style) {
    recorded.write(plan, batch);
    plan.run();
  }
};

TEST_CASE_TEMPLATE("assignments and fp32 losses are mmdetection's", Model, R50, Mobile) {
  const auto& [oracle, net] = subject<Model>();
  for (const PlanStyle style : {PlanStyle::fast, PlanStyle::inspectable}) {
    Pass<Cpu> pass(net, oracle.training_batch(), style);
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
  const auto& [oracle, net] = subject<Model>();
  const TensorFile sketches = subject<Model>().answers_under("sketch/");
  const TensorFile full = subject<Model>().answers_under("full/");
  Pass<BasicCpu<double>> pass(net, oracle.training_batch(), PlanStyle::fast);
  std::size_t checked = 0;
  double worst = 0;
  for (const ParameterId id : net.parameters.ids()) {
    const Parameter& parameter = net.parameters[id];
    if (parameter.frozen) continue;
    INFO(parameter.name);
    const double* all = parameter.learns() ? pass.runtime.gradients() : pass.runtime.weights();
    const double* own = all + pass.runtime.offset(id);
    const auto ours = weights::channels_first(std::vector<float>(own, own + parameter.size()), parameter.dimensions);
    const std::vector<float>& expected = (full.tensors.empty() ? sketches : full).tensors.at(parameter.name).values;
    ++checked;
    // A bias that reaches only batch norms has no gradient. Both sides then hold rounding noise.
    if (length(expected) < 1e-12) {
      CHECK(length(ours) < 1e-12);
      continue;
    }
    const double error = full.tensors.empty() ? relative_error(sketch(ours), expected) : relative_error(ours, expected);
    CHECK(error <= 1e-5);
    worst = std::max(worst, error);
  }
  CHECK(checked == sketches.tensors.size());
  MESSAGE(checked, " tensors, worst relative error ", worst);
}

TEST_CASE_TEMPLATE("detections are mmdetection's", Model, R50, Mobile) {
  const Oracle& oracle = subject<Model>().oracle;
  auto net = subject<Model>().net;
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
