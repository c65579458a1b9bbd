// Fusion, memory planning and what a plan lets the host see.
#include "pomona/graph/plan.hpp"

#include <doctest/doctest.h>

#include "pomona/cpu/reference.hpp"
#include "pomona/layers/resnet.hpp"
#include "pomona/train/optimizer.hpp"
#include "support/distance.hpp"

namespace pomona::test {
namespace {

using Plain = Reference<double>;

TEST_CASE("blocks that are live together never share memory") {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Lifetime> blocks(1 + random.below(60));
    for (Lifetime& block : blocks) {
      block.bytes = 1 + random.below(5000);
      for (int use = random.below(3); use > 0; --use) block.include(random.below(30));
    }
    const MemoryPlan plan = plan_memory(blocks);
    int clashes = 0;
    for (std::size_t a = 0; a < blocks.size(); ++a) {
      if (!blocks[a].used()) continue;
      CHECK((plan.offsets[a] % 256 == 0 && plan.offsets[a] + blocks[a].bytes <= plan.bytes));
      for (std::size_t b = 0; b < a; ++b) {
        const bool apart = plan.offsets[a] + blocks[a].bytes <= plan.offsets[b] ||
                           plan.offsets[b] + blocks[b].bytes <= plan.offsets[a];
        clashes += blocks[b].used() && blocks[a].overlaps(blocks[b]) && !apart ? 1 : 0;
      }
    }
    CHECK(clashes == 0);
  }
}

TEST_CASE("a chain needs room for two of its tensors") {
  std::vector<Lifetime> chain(20);
  for (int step = 0; step < 20; ++step) chain[step] = {1024, step, step + 1};
  CHECK(plan_memory(chain).bytes == 2048);
}

struct Block {
  Parameters parameters;
  ResidualBlock block{{parameters, "block"}, {4, 2, 8, 2, true}};

  Block() { parameters.initialize(0); }

  template <class G>
  std::pair<Tensor<G>, Tensor<G>> record(G& graph, int side) const {
    const auto x = graph.input("x", Shape::map(1, {side, side}, 4), true);
    return {x, graph.keep(block(x))};
  }
};

std::vector<double> ramp(const Shape& shape) {
  std::vector<double> values(shape.elements());
  std::iota(values.begin(), values.end(), -20);
  return values;
}

TEST_CASE_FIXTURE(Block, "a bottleneck is one launch for each convolution of its path") {
  InferenceGraph<Plain> graph(parameters);
  record(graph, 6);
  CHECK(footprint(graph).launches == 3);
  CHECK(footprint(graph).multiply_adds == 36 * 8 + 9 * (36 + 16 + 32));
  graph.keep(Tensor<decltype(graph)>{graph.find<double>("block.bn1"), &graph});
  CHECK(footprint(graph).launches == 4);
}

TEST_CASE_FIXTURE(Block, "an inspectable plan shows every tensor and gradient by name") {
  TrainingGraph<Plain> graph(parameters);
  const auto [x, y] = record(graph, 4);
  const auto dy = graph.input("dy", y.shape);
  graph.differentiate(y, dy);
  Runtime runtime(parameters, Plain{}, Mode::training);
  Plan plan(graph, runtime, PlanStyle::inspectable);
  plan.write(x, ramp(x.shape));
  plan.write(dy, ramp(y.shape));
  plan.run();
  std::vector<double> normed = plan.read(plan.find("block.bn1"));
  CHECK(length(normed) == doctest::Approx(std::sqrt(32)).epsilon(1e-4));
  for (double& value : normed) value = std::max(value, 0.0);
  CHECK(plan.read(plan.find("block.bn1.relu")) == normed);
  CHECK(plan.read_gradient(plan.find("block")) == ramp(y.shape));
  CHECK(length(plan.read_gradient(plan.find("block.downsample.0"))) > 0);
  CHECK_THROWS_WITH(plan.find("block.bn9"), "the graph has no tensor named block.bn9");
  CHECK_THROWS_WITH(plan.find<int>("block"), "block has another element type");

  Plan fast(graph, runtime);
  CHECK_THROWS_WITH(fast.read(fast.find("block.bn1")), doctest::Contains("does not outlast the run"));
}

TEST_CASE_FIXTURE(Block, "a plan still runs after a larger one has moved the arena") {
  Runtime runtime(parameters, Plain{}, Mode::inference);
  InferenceGraph<Plain> small_graph(parameters);
  InferenceGraph<Plain> large_graph(parameters);
  const auto small_ends = record(small_graph, 4);
  const auto large_ends = record(large_graph, 20);
  Plan small(small_graph, runtime);
  Plan large(large_graph, runtime);
  const auto run = [](auto& plan, const auto& ends) {
    plan.write(ends.first, ramp(ends.first.shape));
    plan.run();
    return plan.read(ends.second);
  };
  const std::vector<double> before = run(small, small_ends);
  CHECK(length(run(large, large_ends)) > length(before));
  CHECK(run(small, small_ends) == before);
}

TEST_CASE_FIXTURE(Block, "a wrong shape is an error that names the layer") {
  InferenceGraph<Plain> graph(parameters);
  CHECK_THROWS_WITH(block(graph.input("x", Shape::map(2, {5, 6}, 3))),
                    "block.downsample.0: expected 4 channels, but was given 2 x 5x6 x 3");
}

TEST_CASE("SGD, Adam, AdamW and clipping take PyTorch's steps") {
  const auto after_three_steps = [](const Optimizer& optimizer) {
    Parameters parameters;
    const Conv line({parameters, "line"},
                    {.inputs = 1, .outputs = 1, .weight = init::constant(2), .bias = init::constant(-1)});
    parameters.initialize(0);
    TrainingGraph<Plain> graph(parameters);
    const auto x = graph.input("x", Shape{});
    // The gradient of y * y / 2 is y.
    const auto y = line(x);
    graph.differentiate(y, y);
    const auto settings = optimize(graph, optimizer);
    Runtime runtime(parameters, Plain{}, Mode::training);
    Plan plan(graph, runtime);
    for (int step = 0; step < 3; ++step) {
      plan.write(x, std::vector{1.5 - step});
      plan.write(settings, std::vector{step_settings<double>(step, 0.1 / (step + 1))});
      plan.run();
    }
    runtime.store(parameters);
    return std::vector{parameters.begin()[0].values[0], parameters.begin()[1].values[0]};
  };
  CHECK(distance(after_three_steps({Optimizer::Rule::sgd, 0.05}), std::vector{1.43745204, -1.23252373}) <= 1e-6);
  CHECK(distance(after_three_steps({Optimizer::Rule::adamw, 0.05}), std::vector{1.82685986, -1.11682369}) <= 1e-6);
  CHECK(distance(after_three_steps({Optimizer::Rule::adam, 0.05}), std::vector{1.84264523, -1.12408445}) <= 1e-6);
  CHECK(distance(after_three_steps({Optimizer::Rule::sgd, 0.05, 1.5}), std::vector{1.74112815, -1.07199071}) <= 1e-6);
}

}  // namespace
}  // namespace pomona::test
