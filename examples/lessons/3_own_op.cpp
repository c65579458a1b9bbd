// Lesson 3: the op of silu.hpp on each back end, with its gradient checked against the slope of its output.
#include <iostream>

#include "pomona/cpu/backend.hpp"
#include "pomona/cuda/backend.hpp"
#include "pomona/graph/plan.hpp"
#include "silu.hpp"

using namespace pomona;

template <class Backend>
bool gradient_is_right(const Backend& backend) {
  constexpr int count = 801;
  constexpr float spacing = 0.01F;
  std::vector<float> ramp(count);
  for (int i = 0; i < count; ++i) ramp[i] = static_cast<float>(i) * spacing - 4;

  const Parameters none;
  TrainingGraph<Backend> graph(none);
  const auto x = graph.input("x", Shape::vector(count), /*needs_gradient=*/true);
  const auto dy = graph.input("dy", x.shape);
  const auto y = lesson::silu(x);
  graph.differentiate(y, dy);

  Runtime runtime(none, backend, Mode::training);
  Plan plan(graph, runtime, PlanStyle::inspectable);
  plan.write(x, ramp);
  plan.write(dy, std::vector<float>(count, 1));
  plan.run();

  const std::vector<float> values = plan.read(y);
  const std::vector<float> gradient = plan.read_gradient(x);
  int agreeing = 0;
  for (int i = 1; i + 1 < count; ++i) {
    agreeing += std::abs((values[i + 1] - values[i - 1]) / (2 * spacing) - gradient[i]) < 1e-3 ? 1 : 0;
  }
  std::cout << backend.name() << ": silu(4) = " << values.back() << ", and " << agreeing << " slopes agree\n";
  return agreeing == count - 2;
}

int main() try {
  const bool on_cpu = gradient_is_right(Cpu{});
  if (!Cuda::available()) std::cout << "CUDA: skipped, as there is no GPU\n";
  return on_cpu && (!Cuda::available() || gradient_is_right(BasicCuda<float>{})) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
