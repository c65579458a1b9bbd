// The fused kernels of the MobileNets and the segmenter, against the separate ones that they replace.
#include "cuda/device.hpp"
#include "pomona/models/tree_part.hpp"
#include "support/fused_trial.hpp"

namespace pomona::test {
namespace {

using OnCuda = InferenceGraph<Cuda>;

void check_in_each_thread_order(const FusedTrial<Cuda>& trial) {
  const std::vector<Bf16> first = trial.run(PlanStyle::fast);
  in_each_thread_order([&] { CHECK(distance(trial.run(PlanStyle::fast), first) == 0); });
}

struct BlockTrial {
  Parameters parameters;
  InvertedResidual block;
  FusedTrial<Cuda> trial;

  BlockTrial(const Shape& shape, const InvertedResidual::Options& options)
      : block({parameters, "block"}, shape.channels, options, {}),
        trial(parameters, {shape}, [&](const auto& x) { return block(x[0]); }) {}
};

TEST_CASE("each fused block of both MobileNets matches its separate kernels" * needs_device()) {
  // Wide blocks get the small sizes. The next test takes each kernel over several tiles.
  constexpr Extent sizes[] = {{7, 10}, {17, 3}, {1, 1}, {4, 9}, {5, 2}};
  int turn = 0;
  for (const bool large : {true, false}) {
    int inputs = MobileNetV3::stem_width;
    for (const MobileNetV3::BlockSpec& spec : MobileNetV3::blocks({large})) {
      const InvertedResidual::Options& options = spec.options;
      INFO(text(large ? "large " : "small ", spec.name));
      const Extent size = options.expanded > 200 ? sizes[3 + turn++ % 2] : sizes[turn++ % 3];
      const BlockTrial block(Shape::map(options.expanded > 500 ? 1 : 2, size, inputs), options);
      CHECK(block.trial.launches() == (options.squeezed > 0 ? 3 : options.outputs > 32 ? 2 : 1));
      block.trial.check();
      inputs = options.outputs;
    }
  }
}

TEST_CASE("fused blocks are right across the edges of tiles, in any order of threads" * needs_device()) {
  Random random(3);
  for (const int stride : {1, 2}) {
    for (const auto& [kernel, squeezed] : {std::pair{3, 0}, {3, 8}, {5, 0}, {5, 36}}) {
      const Extent size{(16 * stride) + 1 + random.below(6), (8 * stride) + 1 + random.below(6)};
      const int expanded = random.below(3) == 0 ? 8 : 40;
      const std::string name = text(size.height, 'x', size.width, ", window ", kernel, '/', stride, ", ", expanded);
      INFO(name);
      const BlockTrial block(Shape::map(2, size, 8), {kernel, expanded, 8, squeezed, Activation::hard_swish, stride});
      block.trial.check();
      if (stride == 1) check_in_each_thread_order(block.trial);
    }
  }
}

TEST_CASE("a block is fused only where the fused kernels compute the same") {
  const auto launches = [](auto graph, const InvertedResidual& block, const Shape& shape) {
    graph.keep(block(graph.input("x", shape)));
    return footprint(graph).launches;
  };
  Parameters parameters;
  const InvertedResidual block({parameters, "block"}, 8, {3, 16, 8, 0, Activation::relu, 1}, {});
  const InvertedResidual odd({parameters, "odd"}, 8, {3, 12, 8, 0, Activation::relu, 1}, {});
  const Shape map = Shape::map(2, {4, 4}, 8);
  CHECK(launches(OnCuda(parameters), block, map) == 1);
  CHECK(launches(OnCuda(parameters), odd, map) == 3);
  CHECK(launches(OnCuda(parameters), block, Shape{2, 8, 2, {{4, 4}, {2, 2}}}) == 3);

  for (Parameter& parameter : parameters) parameter.frozen = parameter.role == Role::weight;
  CHECK(launches(TrainingGraph<Cuda>(parameters), block, map) > 3);  // The statistics are still the batch's own.
  parameters.freeze_statistics();
  CHECK(launches(TrainingGraph<Cuda>(parameters), block, map) == 1);
}

TEST_CASE("a fused block does not hide a weight that is not a number" * needs_device()) {
  BlockTrial block(Shape::map(1, {3, 3}, 8), {3, 16, 8, 0, Activation::relu, 1});
  block.parameters[block.parameters.find("block.conv_pw.weight")].values[0] = NAN;
  CHECK(std::isnan(length(block.trial.run(PlanStyle::fast))));
}

TEST_CASE("fused attention matches its separate kernels" * needs_device()) {
  // The last has enough pixels for the longest runs, and ends inside one. On so small a GPU, a block gates many.
  const Setting small_gpu("POMONA_EMULATED_GPU", "8.0,2");
  for (const auto& [shape, outputs] : {std::pair{Shape::map(3, {5, 7}, 24), 24},
                                       {Shape::map(1, {1, 1}, 112), 56},
                                       {Shape::map(2, {3, 6}, 40), 136},
                                       {Shape::map(2, {59, 71}, 8), 8}}) {
    Parameters parameters;
    const Attention attention({parameters, "attention"}, shape.channels, outputs, true);
    const FusedTrial<Cuda> trial(parameters, {shape}, [&](const auto& x) { return attention(x[0]); });
    CHECK(trial.launches() == 2);
    trial.check();
  }
}

TEST_CASE("fused pyramid pooling matches its separate kernels" * needs_device()) {
  for (const Shape& shape : {Shape::map(1, {7, 5}, 160), Shape::map(2, {2, 13}, 32)}) {
    Parameters parameters;
    const PyramidPooling pooling({parameters, "pooling"}, shape.channels);
    const Attention attention({parameters, "attention"}, 2 * shape.channels, shape.channels / 2, true);
    const FusedTrial<Cuda> trial(parameters, {shape}, [&](const auto& x) { return attention(pooling(x[0])); });
    CHECK(trial.launches() == 3);
    trial.check();
  }
}

TEST_CASE("fused attention joins and normalises maps as the separate kernels do" * needs_device()) {
  Parameters parameters;
  const Attention attention({parameters, "attention"}, 72, 48, true);
  const ParameterId gamma = Scope(parameters, "norm").parameter("gamma", {72}, {});
  const std::vector shapes{Shape::map(2, {9, 10}, 16), Shape::map(2, {5, 5}, 48), Shape::map(2, {1, 11}, 8)};
  FusedTrial<Cuda>(parameters, shapes, [&](const auto& x) {
    const auto even = l2_normalize("norm", resize_concatenate("joined", x), gamma);
    return attention(Joined<OnCuda>{even, {.maps = {x.begin(), x.end()}, .gamma = gamma}});
  }).check();
}

TEST_CASE("a fused merge matches its separate kernels at any ratio of sizes" * needs_device()) {
  for (const Extent coarse : {Extent{7, 13}, {1, 1}, {14, 9}, {3, 40}}) {
    Parameters parameters;
    const ConvBlock narrow({parameters, "narrow"}, 56, 40, 1);
    const FusedTrial<Cuda> trial(parameters, {Shape::map(2, {14, 26}, 40), Shape::map(2, coarse, 56)},
                                 [&](const auto& x) {
                                   const auto y = resize_add(x[0], narrow(x[1]));
                                   offer_merge(x[0], x[1], narrow.folded(), y);
                                   return y;
                                 });
    CHECK(trial.launches() == 1);
    trial.check();
  }
}

TEST_CASE("fused aggregation is about as near to fp32 as its separate kernels are" * needs_device()) {
  for (const bool l2_norm : {true, false}) {
    Parameters parameters;
    const Aggregation aggregation({parameters, "aggregation"}, {{8, 16, 40, 24}, l2_norm ? 48 : 8, l2_norm, true});
    const int batch = l2_norm ? 1 : 2;
    const std::vector shapes{Shape::map(batch, {13, 14}, 8), Shape::map(batch, {7, 13}, 16),
                             Shape::map(batch, {3, 4}, 40), Shape::map(batch, {2, 2}, 24)};
    const FusedTrial<Cuda> trial(parameters, shapes, aggregation);
    const std::vector<float> truth = FusedTrial<BasicCuda<float>>(parameters, shapes, aggregation).run(PlanStyle::fast);
    CHECK(trial.launches() == 3 + 4 + 2);
    check_as_near(trial.run(PlanStyle::fast), trial.run(PlanStyle::inspectable), truth);
    if (!l2_norm) check_in_each_thread_order(trial);
  }
}

TEST_CASE("the fused CUDA head picks the classes that its separate kernels do" * needs_device()) {
  for (const auto& [classes, size] : {std::pair{3, Extent{36, 52}}, {32, {31, 14}}, {2, {5, 101}}, {33, {9, 13}}}) {
    Parameters parameters;
    const SegmentationHead head({parameters, "head"}, 8, 40, classes);
    draw_lively_weights(parameters);
    // With every logit below zero, one from the padding would win.
    std::ranges::fill(parameters[parameters.find("head.classify.bias")].values, -30.0F);
    Runtime runtime(parameters, Cuda{}, Mode::inference);
    const auto labels = [&, size = size](bool fused, std::size_t launches) {
      OnCuda graph(parameters);
      const auto x = graph.input("x", Shape::map(2, {9, 13}, 8));
      const auto y = fused ? head.classes(x, size) : best_classes(head(x), size);
      CHECK(footprint(graph).launches <= launches);
      Plan plan(graph, runtime);
      plan.write(x, lively_map(x.shape, Random(2)));
      plan.run();
      return plan.read(y);
    };
    const std::vector<std::uint8_t> expected = labels(false, 4);
    CHECK(std::ranges::min(expected) < std::ranges::max(expected));
    CHECK(labels(true, classes <= 32 ? 2 : 4) == expected);
  }
}

template <class Backend>
std::vector<float> segmenter_logits(const TreePartNet& net, PlanStyle style) {
  InferenceGraph<Backend> graph(net.parameters);
  const Photos photos(graph, 1, {32, 64});
  const auto logits = graph.keep(net(photos));
  Runtime runtime(net.parameters, Backend{}, Mode::inference);
  Plan plan(graph, runtime, style);
  Random random(6);
  std::vector<std::uint8_t> bytes(photos.rgb.shape.elements());
  std::ranges::generate(bytes, [&] { return random.bits(); });
  plan.write(photos.rgb, bytes);
  plan.write(photos.sizes, std::vector{Extent{30, 61}});
  plan.run();
  return plan.read(logits);
}

TEST_CASE("the whole fused segmenter is about as near to fp32 as its separate kernels are" * needs_device()) {
  TreePartNet net = tree_part_small();
  draw_lively_weights(net.parameters);
  // Over so many layers, shifts would drown the photo.
  for (Parameter& parameter : net.parameters) {
    if (parameter.name.ends_with("bias") || parameter.name.ends_with("_mean"))
      std::ranges::fill(parameter.values, 0.0F);
  }
  check_as_near(segmenter_logits<Cuda>(net, PlanStyle::fast), segmenter_logits<Cuda>(net, PlanStyle::inspectable),
                segmenter_logits<BasicCuda<float>>(net, PlanStyle::fast));
}

TEST_CASE("the segmenters meet their launch targets on CUDA, and count the same work") {
  for (const bool large : {true, false}) {
    const TreePartNet net = large ? tree_part_large() : tree_part_small();
    for (const int batch : {1, 32}) {
      OnCuda graph(net.parameters);
      net.classes(Photos(graph, batch, {480, 640}));
      const Footprint needed = footprint(graph);
      CHECK(needed.launches <= (large ? 70 : 60));
      CHECK(needed.multiply_adds == batch * (large ? Index{2'200'764'864} : Index{1'136'966'336}));
    }
  }
}

}  // namespace
}  // namespace pomona::test
