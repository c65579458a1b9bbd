// Lesson 1: a tensor, a graph, and a gradient checked by hand.
#include <iostream>

#include "pomona/cpu/reference.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/channel_gate.hpp"
#include "pomona/ops/minimize.hpp"

int main() try {
  using namespace pomona;
  using Graph = TrainingGraph<Reference<double>>;

  Parameters parameters;
  const Conv conv({parameters, "conv"}, {.inputs = 1, .outputs = 1, .kernel = 3});
  parameters[parameters.find("conv.weight")].values = {0, 0, 0, -1, 0, 1, 0, 0, 0};

  // Nothing is computed yet: each call only records an op.
  Graph graph(parameters);
  const auto image = graph.input("image", Shape::map(1, {2, 4}, 1), /*needs_gradient=*/true);
  const auto loss = global_mean(relu(conv(image)));
  minimize<Graph>({loss});

  Runtime runtime(parameters, Reference<double>{}, Mode::training);
  Plan plan(graph, runtime, PlanStyle::inspectable);
  const auto loss_of = [&](const std::vector<double>& pixels) {
    plan.write(image, pixels);
    plan.run();
    return plan.read(loss)[0];
  };
  const auto show = [](const char* name, const std::vector<double>& values) {
    std::cout << name << ':';
    for (const double value : values) std::cout << ' ' << value;
    std::cout << '\n';
  };

  std::vector<double> pixels{1, 2, 9, 8, 3, 1, 7, 9};
  const double before = loss_of(pixels);
  const std::vector<double> gradient = plan.read_gradient(image);
  show("edges", plan.read(plan.find("conv")));
  show("rising edges", plan.read(plan.find("conv.relu")));
  show("gradient", gradient);

  constexpr double nudge = 1e-6;
  pixels[2] += nudge;
  const double slope = (loss_of(pixels) - before) / nudge;
  std::cout << "pixel 2: the gradient says " << gradient[2] << ", and nudging it gives " << slope << '\n';
  return gradient[2] != 0 && std::abs(slope - gradient[2]) < 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
