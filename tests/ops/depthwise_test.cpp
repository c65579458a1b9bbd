// Even the plain back end runs the depthwise functor, so that is checked against a dense filter with only a diagonal.
#include <doctest/doctest.h>

#include "pomona/cpu/reference.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/layers/conv.hpp"

namespace pomona::test {
namespace {

TEST_CASE("a depthwise convolution is a dense one with a diagonal filter") {
  Random random(7);
  const auto whole_number = [&] { return static_cast<float>(random.below(7) - 3); };
  for (int trial = 0; trial < 40; ++trial) {
    const int kernel = trial % 2 == 0 ? 3 : 5;
    const int stride = 1 + trial / 2 % 2;
    const int channels = 1 + random.below(4);
    const Shape shape = Shape::map(1 + random.below(2), {1 + random.below(11), 1 + random.below(19)}, channels);
    INFO(text(shape, ", window ", kernel, ", stride ", stride));

    Parameters parameters;
    const DepthwiseConv depthwise({parameters, "depthwise"}, {channels, kernel, stride});
    const Conv dense({parameters, "dense"}, {channels, channels, kernel, stride, init::constant(0)});
    parameters.initialize(0);
    std::vector<float>& own = parameters[parameters.find("depthwise.weight")].values;
    std::ranges::generate(own, whole_number);
    const auto taps = static_cast<std::size_t>(kernel) * kernel;
    for (std::size_t i = 0; i < own.size(); ++i) {
      parameters[parameters.find("dense.weight")].values[i * channels + i / taps] = own[i];
    }

    InferenceGraph<Reference<double>> graph(parameters);
    const auto x = graph.input("x", shape);
    const auto actual = graph.keep(depthwise(x));
    const auto expected = graph.keep(dense(x));
    Runtime runtime(parameters, Reference<double>{}, Mode::inference);
    Plan plan(graph, runtime);
    std::vector<double> values(shape.elements());
    std::ranges::generate(values, whole_number);
    plan.write(x, values);
    plan.run();
    CHECK(plan.read(actual) == plan.read(expected));
  }
}

}  // namespace
}  // namespace pomona::test
