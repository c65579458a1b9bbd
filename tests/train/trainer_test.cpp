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

TEST_CASE("pretrained weights get their share of the rate, whether or not they decay") {
  const auto changes = [](double share) {
    TinyNet net;
    net.parameters.initialize(1);
    for (Parameter& parameter : net.parameters)
      parameter.pretrained = parameter.name != "norm.bias" && !parameter.within("head");
    net.parameters.exempt_from_decay("norm");
    const Parameters before = net.parameters;
    Trainer trainer(net, Reference<float>{}, {.rule = Optimizer::Rule::sgd, .pretrained_rate = share});
    trainer.step(noise_batch(0), 1);
    trainer.store();
    std::map<std::string, double> moved;
    for (const ParameterId id : before.ids())
      moved[before[id].name] = distance(net.parameters[id].values, before[id].values);
    return moved;
  };
  const auto whole = changes(1), quarter = changes(0.25);
  for (const char* name : {"stem.weight", "norm.weight"})
    CHECK(std::abs(quarter.at(name) / whole.at(name) - 0.25) <= 1e-3);
  for (const char* name : {"head.weight", "norm.bias"}) CHECK(quarter.at(name) / whole.at(name) == 1);
}

TEST_CASE("a step changes nothing unless its loss and every gradient are finite") {
  using Backend = Reference<float>;
  Parameters parameters;
  // More rows than are summed side by side.
  const ParameterId weight = Scope(parameters, "wide").parameter("weight", {64 << 16 | 640}, init::constant(1));
  parameters.initialize(0);
  Runtime runtime(parameters, Backend{}, Mode::training);
  TrainingGraph<Backend> graph(parameters);
  const Value<float> loss = graph.input("loss", Shape{});
  const auto settings = optimize(graph, {Optimizer::Rule::sgd, 0, 1}, false, {loss});
  Plan plan(std::move(graph), runtime);
  const Index last = parameters[weight].size() - 1;
  const auto weight_after = [&](float loss_value, float gradient) {
    runtime.gradients()[last] = gradient;
    plan.write(loss, std::vector{loss_value});
    plan.write(settings, std::vector{step_settings<float>(0, 0.5)});
    plan.run();
    return runtime.weights()[last];
  };
  CHECK(weight_after(INFINITY, 1) == 1);
  CHECK(weight_after(1, NAN) == 1);
  CHECK(first_bad_tensor(parameters, runtime, {{"loss", 1}}) == "the gradient of wide.weight is not finite");
  CHECK(first_bad_tensor(parameters, runtime, {{"loss", 1}, {"box_loss", NAN}}) == "box_loss is not finite");
  CHECK(weight_after(1, 1e30F) == 1);
  CHECK(first_bad_tensor(parameters, runtime, {}) == "the gradient of wide.weight is too large to square");
  // The gradient is cut to a length of 1, and the refused steps left no momentum.
  CHECK(std::abs(weight_after(1, 4) - 0.5) <= 1e-6);
}

TEST_CASE("divergence names the step, and the layer where it began") {
  TinyNet net;
  net.parameters.initialize(0);
  Trainer trainer(net, Reference<float>{}, {Optimizer::Rule::sgd});
  trainer.step(noise_batch(0), 1e30);
  const std::vector<float> before = trainer.state().begin()->values;
  CHECK_THROWS_WITH(trainer.step(noise_batch(1), 1e-3), doctest::Contains("step 2: norm.running_var is not finite"));
  CHECK(trainer.state().begin()->values == before);
}

}  // namespace
}  // namespace pomona::test
