// What a step does besides descending.
#include <doctest/doctest.h>

#include "support/distance.hpp"
#include "tiny_net.hpp"

namespace pomona::test {
namespace {

TEST_CASE("averaging gives the model the moving average of its weights and statistics") {
  for (const auto rule : {Optimizer::Rule::sgd, Optimizer::Rule::adamw}) {
    TinyNet plain;
    plain.parameters.initialize(1);
    plain.parameters.freeze("norm.bias");
    TinyNet averaged = plain;
    Trainer last(plain, Reference<float>{}, {rule});
    Trainer mean(averaged, Reference<float>{}, {rule}, 0.5);
    std::vector<float> expected = all_values(plain.parameters);
    for (int step = 0; step < 14; ++step) {
      CHECK(last.step(noise_batch(step), 0.05)[0].value == mean.step(noise_batch(step), 0.05)[0].value);
      last.store();
      const std::vector<float> values = all_values(plain.parameters);
      const auto kept = static_cast<float>(std::min(0.5, step / (step + 9.0)));
      for (std::size_t i = 0; i < values.size(); ++i) expected[i] = std::lerp(values[i], expected[i], kept);
    }
    mean.store();
    CHECK(largest_difference(all_values(averaged.parameters), expected) <= 1e-6);
    CHECK(largest_difference(all_values(plain.parameters), expected) > 1e-3);
  }
}

}  // namespace
}  // namespace pomona::test
