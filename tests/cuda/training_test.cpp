// Whole training steps and predictions on the CUDA back end, each as one CUDA graph.
#include "cuda/device.hpp"
#include "pomona/cpu/reference.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/models/tree_part.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/train/train_detector.hpp"
#include "pomona/train/validation.hpp"
#include "support/distance.hpp"
#include "support/temporary_folder.hpp"
#include "train/twins.hpp"

namespace pomona::test {
namespace {

ObjectBatch two_photos() {
  ObjectBatch batch{{Image::black({64, 90}), Image::black({50, 40})},
                    {{{{8, 6, 55, 49}, 0}, {{50, 21, 87, 60}, 1}}, {}}};
  Random random(2);
  for (Image& image : batch.images) std::ranges::generate(image.rgb, [&] { return random.below(128); });
  fill(batch.images[0], {8, 6, 55, 49}, {220, 30, 30});
  fill(batch.images[0], {50, 21, 87, 60}, {200, 210, 40});
  return batch;
}

AtssResNet narrow_atss() {
  AtssResNet net{{.depth = 18, .width = 4}, {.width = 16}, {.classes = 2, .tower_depth = 1, .norm_groups = 2}};
  net.parameters.initialize(0);
  return net;
}

struct Run {
  AtssResNet net;
  std::vector<double> losses;

  std::vector<float> weights() const {
    std::vector<float> all;
    for (const Parameter& parameter : net.parameters)
      all.insert(all.end(), parameter.values.begin(), parameter.values.end());
    return all;
  }
};

template <class Backend>
Run take_steps(AtssResNet net, const Optimizer& optimizer, double rate, int steps, const Backend& backend = {},
               const Processes& processes = {}) {
  Trainer trainer(net, backend, optimizer, /*averaging=*/0.5, processes);
  std::vector<double> losses;
  for (int step = 0; step < steps; ++step)
    losses.push_back(StepReport{.losses = trainer.step(two_photos(), rate)}.total_loss());
  trainer.store();
  return {net, losses};
}

TEST_CASE("fp32 SGD steps on CUDA follow the plain back end, with live and frozen norms" * needs_device()) {
  for (const bool frozen : {false, true}) {
    AtssResNet net = narrow_atss();
    if (frozen) freeze_as_paper(net);
    const Optimizer sgd{Optimizer::Rule::sgd, 1e-2};
    const Run actual = take_steps<BasicCuda<float>>(net, sgd, 1e-3, 2);
    const Run expected = take_steps<Reference<float>>(net, sgd, 1e-3, 2);
    CHECK(distance(actual.losses, expected.losses) <= 1e-4);
    CHECK(distance(actual.weights(), expected.weights()) <= 1e-2 * distance(Run{net}.weights(), expected.weights()));
  }
}

TEST_CASE("bf16 AdamW steps on CUDA learn as the plain back end's do, whatever the thread order" * needs_device()) {
  const Run expected = take_steps<Reference<float, Bf16>>(narrow_atss(), {}, 3e-3, 3);
  REQUIRE(expected.losses.back() < 0.9 * expected.losses.front());
  std::vector<float> first;
  in_each_thread_order([&] {
    const Run actual = take_steps<Cuda>(narrow_atss(), {}, 3e-3, 3);
    CHECK(relative_error(actual.losses, expected.losses) <= 0.02);
    if (first.empty()) first = actual.weights();
    CHECK(actual.weights() == first);
  });
}

TEST_CASE("on CUDA, each gradient is summed across processes once, after its last change" * needs_device()) {
  // With an identical partner, every sum is a doubling, which loses no bits.
  const Cuda backend;
  const auto add_twin = [&](float* values, Index count, void* /*stream*/) {
    backend.launch(math::AddTo<float>{Shape::matrix(static_cast<int>(count), 1), values, {values, values}});
  };
  const Processes twins{
      .count = 2, .transport = std::make_shared<Twins>(2), .sum_on_gpu = add_twin, .bucket_size = 4000};
  const Run alone = take_steps<Cuda>(narrow_atss(), {Optimizer::Rule::sgd, 0}, 1e-2, 1);
  const Run shared = take_steps(narrow_atss(), {Optimizer::Rule::sgd, 0}, 1e-2, 1, backend, twins);
  CHECK(distance(shared.losses, alone.losses) <= 1e-5);
  CHECK(distance(shared.weights(), alone.weights()) <= 1e-3 * distance(Run{narrow_atss()}.weights(), alone.weights()));
}

TEST_CASE("on CUDA, a step that is not finite changes no weight" * needs_device()) {
  AtssResNet net = narrow_atss();
  net.parameters[net.parameters.find("bbox_head.atss_cls.bias")].values[0] = NAN;
  Trainer trainer(net, Cuda{}, {});
  CHECK_THROWS_WITH(trainer.step(two_photos(), 0.1), doctest::Contains("step 1: bbox_head.atss_cls.bias"));
  CHECK(trainer.state().begin()->values == net.parameters.begin()->values);
}

TEST_CASE("CUDA finds the plain back end's detections" * needs_device()) {
  AtssResNet net = narrow_atss();
  for (Parameter& parameter : net.parameters) {
    if (parameter.within("bbox_head.atss_cls.weight"))
      std::ranges::for_each(parameter.values, [](float& w) { w *= 20; });
  }
  net.settings.input = InputSize::of(64, false);
  const auto rows = [&](auto backend) {
    std::vector<float> numbers;
    for (const auto& [box, score, label, anchor] : Detector(net, backend).candidates(two_photos().images[0])) {
      numbers.insert(numbers.end(), {box.x1, box.y1, box.x2, box.y2, 100 * score, static_cast<float>(label)});
    }
    return numbers;
  };
  const std::vector<float> expected = rows(Reference<float>{});
  REQUIRE(expected.size() / 6 >= 5);
  CHECK(distance(rows(BasicCuda<float>{}), expected) <= 1e-2);
}

TEST_CASE("a whole run on CUDA is the same when it validates, stops and resumes" * needs_device()) {
  const ObjectBatch batch = two_photos();
  const Image& image = batch.images[0];
  Photo photo{.size = image.size(), .reader = [&] { return image; }};
  for (const Target& target : batch.labels[0]) photo.objects.push_back({target.box.as<double>(), target.label});
  const Dataset dataset{{"red", "green"}, {photo, photo}};
  const Recipe recipe{.steps = 3, .batch = 1, .warmup_steps = 0};
  Run plain{narrow_atss()}, eventful{narrow_atss()};
  train(plain.net, dataset, Cuda{}, recipe);

  const TemporaryFolder folder;
  Validation validation =
      validation_on(dataset, eventful.net, [](const AtssResNet& now) { return Detector(now, Cuda{}); });
  // So that even this short run can afford to validate.
  validation.pixels = [] { return std::vector<Index>{100, 100}; };
  Index scored = 0;
  RunOptions options{.on_step = [&](const StepReport& step) { scored += step.validation.contains("ap50") ? 1 : 0; },
                     .checkpoint = folder / "checkpoint",
                     .should_stop = [] { return true; },
                     .validation = validation};
  CHECK_THROWS_AS(train(eventful.net, dataset, Cuda{}, recipe, options), Stopped);
  scored = 0;
  options.resume = true;
  options.should_stop = {};
  train(eventful.net, dataset, Cuda{}, recipe, options);
  CHECK(scored == recipe.steps);
  CHECK(eventful.weights() == plain.weights());
  CHECK(eventful.net.settings.count_threshold == plain.net.settings.count_threshold);
}

TEST_CASE("a two-stage step on CUDA, with a clipped gradient, is the plain back end's" * needs_device()) {
  const auto losses = [](auto backend) {
    Rcnn<ResNet, Balanced<Fpn>> net{
        {18, 4}, rcnn_fpn(8), {.classes = 2, .cascade = true, .balanced = true, .hidden = 8, .samples = 16}};
    net.parameters.initialize(0);
    Trainer trainer(net, backend, {Optimizer::Rule::sgd, 1e-4, 0.5});
    trainer.step(two_photos(), 0.01);
    std::vector<double> values;
    for (const NamedLoss& loss : trainer.step(two_photos(), 0.01)) values.push_back(loss.value);
    return values;
  };
  CHECK(largest_difference(losses(BasicCuda<float>{}), losses(Reference<float>{})) <= 1e-4);
}

TEST_CASE("a segmenter's step and mask on CUDA are the plain back end's" * needs_device()) {
  MaskBatch batch{two_photos().images};
  for (Image& image : batch.images) {
    image = resize(image, {32, 60});
    Mask& mask = batch.labels.emplace_back(Mask::filled(image.size()));
    for (std::size_t i = 0; i < mask.labels.size(); ++i) mask.labels[i] = image.rgb[3 * i] / 100;
  }
  const auto step_and_mask = [&](auto backend) {
    TreePartNet net{{.large = false}, {.refined = {8, 8, 8, 8}, .width = 8}};
    net.parameters.initialize(0);
    const Mask mask = Segmenter(net, backend)(batch.images[0]);
    Trainer trainer(net, backend, {Optimizer::Rule::sgd, 5e-4});
    std::vector<double> losses(2);
    for (double& loss : losses) loss = StepReport{.losses = trainer.step(batch, 1e-3)}.total_loss();
    return std::pair(losses, mask);
  };
  const auto actual = step_and_mask(BasicCuda<float>{});
  const auto expected = step_and_mask(Reference<float>{});
  CHECK(expected.first[1] < expected.first[0]);
  CHECK(distance(actual.first, expected.first) <= 1e-4);
  CHECK(std::ranges::min(expected.second.labels) < std::ranges::max(expected.second.labels));
  CHECK(actual.second == expected.second);
}

}  // namespace
}  // namespace pomona::test
