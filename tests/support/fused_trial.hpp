// Runs some layers fused and unfused, on weights and maps that make every part of them matter.
#pragma once

#include <doctest/doctest.h>

#include "pomona/graph/plan.hpp"
#include "support/distance.hpp"

namespace pomona::test {

/// Weights that keep every layer's values near 1, so that each gate, bias and corner of an activation matters.
inline void draw_lively_weights(Parameters& parameters) {
  for (Parameter& parameter : parameters) {
    const auto fan_in = static_cast<double>(parameter.size()) / static_cast<double>(parameter.dimensions[0]);
    parameter.initializer =
        parameter.dimensions.size() == 4 ? init::normal(1.5 / std::sqrt(fan_in)) : init::uniform(1.5);
    if (parameter.name.ends_with("_var")) parameter.initializer = [](Random& random) { return random.uniform(0.5, 1); };
  }
  parameters.initialize(1);
}

/// Each image and channel has a mean of its own.
template <class T = Bf16>
std::vector<T> lively_map(const Shape& shape, Random random) {
  std::vector<T> values;
  for (int image = 0; image < shape.batch; ++image) {
    std::vector<double> means(shape.channels);
    std::ranges::generate(means, [&] { return random.uniform(-1, 1); });
    for (Index i = 0; i < shape.extents[0].area(); ++i) {
      for (const double mean : means) values.emplace_back(Bf16(static_cast<float>(mean + random.normal())));
    }
  }
  return values;
}

template <class Backend, class T = typename Backend::Element>
class FusedTrial {
 public:
  FusedTrial(Parameters& parameters, const std::vector<Shape>& shapes, const auto& layers) : graph_(parameters) {
    draw_lively_weights(parameters);
    for (const Shape& shape : shapes) inputs_.push_back(graph_.input("x", shape));
    y_ = graph_.keep(layers(inputs_));
  }

  std::size_t launches() const { return footprint(graph_).launches; }

  std::vector<T> run(PlanStyle style) const {
    Runtime runtime(graph_.parameters(), Backend{}, Mode::inference);
    Plan plan(graph_, runtime, style);
    for (const auto& x : inputs_) plan.write(x, lively_map<T>(x.shape, Random(x.id)));
    plan.run();
    return plan.read(y_);
  }

  /// In bf16 the separate kernels round about ten times on the way, each time by up to 2^-9.
  void check() const {
    constexpr double tolerance = std::is_same_v<T, Bf16> ? 0x1p-7 : 1e-5;
    const std::vector<T> expected = run(PlanStyle::inspectable);
    const std::vector<T> actual = run(PlanStyle::fast);
    const double largest = largest_difference(expected, std::vector<float>(expected.size()));
    REQUIRE(largest > 0);
    CHECK(relative_error(actual, expected) <= tolerance);
    CHECK(largest_difference(actual, expected) <= 4 * tolerance * largest);
  }

 private:
  InferenceGraph<Backend> graph_;
  std::vector<Tensor<InferenceGraph<Backend>>> inputs_;
  Value<T> y_;
};

/// Over many layers, the roundings of two plans are independent errors of about the same size.
template <class T>
void check_as_near(const std::vector<T>& fused, const std::vector<T>& separate, const std::vector<float>& truth) {
  CHECK(relative_error(fused, truth) <= 1.5 * relative_error(separate, truth));
}

}  // namespace pomona::test
