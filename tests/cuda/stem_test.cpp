// The fused stem against the separate kernels that it replaces.
#include "pomona/layers/stem.hpp"
#include "cuda/device.hpp"
#include "pomona/graph/plan.hpp"
#include "support/distance.hpp"

namespace pomona::test {
namespace {

struct StemBatch {
  Extent padded;
  std::vector<Extent> sizes;
};

template <class Design>
struct StemModel {
  Parameters parameters;
  Stem<Design> stem;

  /// Some scales are negative, which a pool that came before them would get wrong.
  explicit StemModel(int width = Design::outputs) : stem({parameters, "conv"}, {parameters, "bn"}, width) {
    for (const char* name : {"bn.weight", "bn.bias", "bn.running_mean"}) {
      parameters[parameters.find(name)].initializer = init::uniform(2);
    }
    parameters[parameters.find("bn.running_var")].initializer = [](Random& random) { return random.uniform(0.1, 1); };
    parameters.initialize(1);
  }

  /// The padding holds noise too. A copy of the image hides where it came from, which leaves the stem unfused.
  std::vector<Bf16> run(const StemBatch& batch, bool fused) const {
    InferenceGraph<Cuda> graph(parameters);
    const Photos photos(graph, static_cast<int>(batch.sizes.size()), batch.padded);
    const auto image = normalize(photos);
    const auto copy = graph.tensor("copy", image.shape);
    if (!fused) graph.record({image.id}, {copy.id}, ops::Activate<Bf16>{image, copy, Activation::none});
    const auto y = graph.keep(stem(fused ? image : copy));
    CHECK((footprint(graph).launches == 1) == fused);

    Random random(2);
    std::vector<std::uint8_t> bytes(photos.rgb.shape.elements());
    std::ranges::generate(bytes, [&] { return random.bits(); });
    Runtime runtime(parameters, Cuda{}, Mode::inference);
    Plan plan(graph, runtime);
    plan.write(photos.rgb, bytes);
    plan.write(photos.sizes, batch.sizes);
    plan.run();
    return plan.read(y);
  }

  template <class G>
  bool fuses(Extent padded = {32, 32}) const {
    G graph(parameters);
    graph.keep(stem(normalize(Photos(graph, 2, padded))));
    return footprint(graph).launches == 1;
  }
};

/// Only the order of the sums differs, so a result may round to the next bf16 number, but no further.
void check_within_a_rounding(const std::vector<Bf16>& actual, const std::vector<Bf16>& expected) {
  REQUIRE(actual.size() == expected.size());
  REQUIRE(length(expected) > 0);
  int wrong = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    wrong += std::abs(actual[i] - expected[i]) <= 0x1p-7 * std::abs(expected[i]) + 1e-4 ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(relative_error(actual, expected) <= 5e-4);
}

}  // namespace

TEST_CASE_TEMPLATE("the fused CUDA stem matches its separate kernels" * needs_device(), Design, math::ResNetStem,
                   math::MobileNetStem, math::HrNetStem) {
  const StemModel<Design> model;
  // Several tiles each way; an odd number of convolved rows; less than one strip; photos that end inside a run.
  for (const StemBatch& batch : {StemBatch{{37, 132}, {{37, 132}}}, StemBatch{{1, 4}, {{1, 4}, {1, 1}}},
                                 StemBatch{{32, 32}, {{32, 32}, {19, 30}, {30, 5}}}}) {
    INFO(batch.padded.height, 'x', batch.padded.width);
    check_within_a_rounding(model.run(batch, true), model.run(batch, false));
  }
  const StemBatch batch{{10, 60}, {{9, 59}}};
  const std::vector<Bf16> expected = model.run(batch, false);
  in_each_thread_order([&] { check_within_a_rounding(model.run(batch, true), expected); });
}

TEST_CASE("the fused CUDA stem does not hide a weight that is not a number" * needs_device()) {
  StemModel<math::ResNetStem> model;
  model.parameters[model.parameters.find("conv.weight")].values[0] = NAN;
  CHECK(std::isnan(length(model.run({{16, 16}, {{16, 16}}}, true))));
}

TEST_CASE("a stem is fused only where the fused kernel computes the same") {
  StemModel<math::ResNetStem> model;
  CHECK(model.fuses<InferenceGraph<Cuda>>());
  CHECK(!model.fuses<InferenceGraph<Cuda>>({32, 30}));
  CHECK(!StemModel<math::ResNetStem>(32).fuses<InferenceGraph<Cuda>>());

  CHECK(!model.fuses<TrainingGraph<Cuda>>());
  for (const char* name : {"conv", "bn.weight", "bn.bias"}) model.parameters.freeze(name);
  CHECK(!model.fuses<TrainingGraph<Cuda>>());  // The statistics are still the batch's own.
  model.parameters.freeze_statistics();
  CHECK(model.fuses<TrainingGraph<Cuda>>());
}

}  // namespace pomona::test
