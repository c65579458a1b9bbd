// The fused kernels of the CPU, against the separate ones that they replace.
#include "pomona/cpu/backend.hpp"
#include "pomona/models/tree_part.hpp"
#include "support/fused_trial.hpp"

namespace pomona::test {
namespace {

/// Threads cut a map into different bands, which must not show.
template <class Backend>
void check_with_any_threads(const FusedTrial<Backend>& trial) {
  trial.check();
  const auto expected = trial.run(PlanStyle::fast);
  const int threads = omp_get_max_threads();
  omp_set_num_threads(threads == 1 ? 2 : 1);
  CHECK(distance(trial.run(PlanStyle::fast), expected) == 0);
  omp_set_num_threads(threads);
}

template <class Backend>
void check_fused_block(const Shape& shape, const InvertedResidual::Options& options) {
  INFO(text(shape, ", window ", options.kernel, '/', options.stride, ", expanded to ", options.expanded));
  Parameters parameters;
  const InvertedResidual block({parameters, "block"}, shape.channels, options, {});
  const FusedTrial<Backend> trial(parameters, {shape}, [&](const auto& x) { return block(x[0]); });
  CHECK(trial.launches() == (options.squeezed > 0 ? 3 : options.outputs > 32 || options.kernel > 3 ? 2 : 1));
  check_with_any_threads(trial);
}

TEST_CASE_TEMPLATE("each block of both MobileNets matches its separate CPU kernels", Backend, Cpu, CpuBf16) {
  Random random(2);
  for (const bool large : {true, false}) {
    int inputs = MobileNetV3::stem_width;
    for (const MobileNetV3::BlockSpec& spec : MobileNetV3::blocks({large})) {
      const int most = spec.options.expanded > 200 ? 4 : 12;
      check_fused_block<Backend>(Shape::map(1, {1 + random.below(most), 1 + random.below(most)}, inputs), spec.options);
      inputs = spec.options.outputs;
    }
  }
}

TEST_CASE_TEMPLATE("fused CPU blocks are right across bands, rings and strips", Backend, Cpu, CpuBf16) {
  Random random(3);
  for (int trial = 0; trial < 24; ++trial) {
    const int stride = 1 + trial % 2, kernel = trial % 4 < 2 ? 3 : 5, inputs = 8 + 16 * random.below(2);
    const Extent tall{(25 + random.below(16)) * stride - random.below(2), 3 + random.below(30)};
    const Extent size = trial % 5 == 0 ? Extent{1 + random.below(9), 101 + random.below(9)} : tall;
    const int expanded = trial % 3 == 0 ? inputs : 8 * (4 + random.below(7));
    const int squeezed = random.chance(0.5) ? 1 + random.below(20) : 0;
    const Activation activation = random.chance(0.5) ? Activation::relu : Activation::hard_swish;
    check_fused_block<Backend>(Shape::map(1 + random.below(2), size, inputs),
                               {kernel, expanded, inputs, squeezed, activation, stride});
  }
}

TEST_CASE("a fused CPU block does not hide a weight that is not a number") {
  Parameters parameters;
  const InvertedResidual block({parameters, "block"}, 8, {3, 16, 8, 0, Activation::relu, 1}, {});
  const FusedTrial<Cpu> trial(parameters, {Shape::map(1, {3, 3}, 8)}, [&](const auto& x) { return block(x[0]); });
  parameters[parameters.find("block.conv_pw.weight")].values[0] = NAN;
  CHECK(std::isnan(length(trial.run(PlanStyle::fast))));
}

TEST_CASE_TEMPLATE("fused CPU attention matches its separate kernels", Backend, Cpu, CpuBf16) {
  for (const Shape& shape : {Shape::map(3, {5, 27}, 32), Shape::map(1, {1, 1}, 96), Shape::map(1, {7, 5}, 160)}) {
    for (const bool pooled : {false, true}) {
      Parameters parameters;
      const PyramidPooling pooling({parameters, "pooling"}, shape.channels);
      const Attention attention({parameters, "attention"}, shape.channels * (pooled ? 2 : 1), 72, true);
      const FusedTrial<Backend> trial(
          parameters, {shape}, [&](const auto& x) { return pooled ? attention(pooling(x[0])) : attention(x[0]); });
      CHECK(trial.launches() == (pooled ? 3 : 2));
      check_with_any_threads(trial);
    }
  }
}

TEST_CASE_TEMPLATE("fused CPU attention joins and normalises maps as the separate kernels do", Backend, Cpu, CpuBf16) {
  Parameters parameters;
  const Attention attention({parameters, "attention"}, 72, 48, true);
  const ParameterId gamma = Scope(parameters, "norm").parameter("gamma", {72}, {});
  const std::vector shapes{Shape::map(2, {9, 31}, 16), Shape::map(2, {5, 5}, 48), Shape::map(2, {1, 40}, 8)};
  check_with_any_threads(FusedTrial<Backend>(parameters, shapes, [&](const auto& x) {
    const auto even = l2_normalize("norm", resize_concatenate("joined", x), gamma);
    return attention(Joined<InferenceGraph<Backend>>{even, {.maps = {x.begin(), x.end()}, .gamma = gamma}});
  }));
}

}  // namespace
}  // namespace pomona::test
