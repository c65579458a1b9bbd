// Lesson 2: a small segmenter from layers, and the loop that trains it.
#include <iostream>

#include "pomona/cpu/backend.hpp"
#include "pomona/data/drawn_trees.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/layers/norm.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/add.hpp"
#include "pomona/ops/minimize.hpp"
#include "pomona/train/batch.hpp"
#include "pomona/train/optimizer.hpp"

using namespace pomona;

struct SmallSegmenter {
  Parameters parameters;
  ConvNorm shrink{
      {parameters, "shrink"}, {parameters, "shrink_norm"}, {.inputs = 3, .outputs = 16, .kernel = 3, .stride = 2}};
  ConvNorm mix{{parameters, "mix"}, {parameters, "mix_norm"}, {.inputs = 16, .outputs = 16, .kernel = 3}};
  Conv classify{{parameters, "classify"}, {.inputs = 16, .outputs = 3, .bias = init::constant(0)}};

  template <class G>
  RealTensor<G> operator()(const Photos<G>& photos) const {
    const Tensor<G> x = relu(shrink(normalize(photos)));
    return classify.precisely(relu(mix(x) + x));
  }
};

int main() try {
  using Graph = TrainingGraph<Cpu>;
  constexpr Extent size{64, 64};
  constexpr int batch_size = 4;
  const auto draw_batch = [&](int step) {
    MaskBatch batch;
    for (int i = 0; i < batch_size; ++i) {
      const guava_tree::Painter tree(size, Random(step).fork(i));
      batch.images.push_back(tree.image());
      batch.labels.push_back(tree.mask());
    }
    return batch;
  };

  SmallSegmenter net;
  net.parameters.initialize(/*seed=*/0);

  Graph graph(net.parameters);
  const Photos photos(graph, batch_size, size);
  const auto masks = MaskBatch::label_input(graph, {.images = batch_size, .padded = size});
  const auto loss = pixel_cross_entropy("loss", net(photos), masks);
  minimize<Graph>({loss});
  const auto settings = optimize(graph, Optimizer{});

  Runtime runtime(net.parameters, Cpu{}, Mode::training);
  Plan plan(graph, runtime);
  for (const auto& step : plan.steps()) std::cout << step.launches.size() << " launches: " << step.name << '\n';

  std::vector<float> losses;
  for (int step = 0; step < 100; ++step) {
    const MaskBatch batch = draw_batch(step);
    write_photos(plan, photos, batch.images);
    batch.write_labels(plan, masks, /*classes=*/3);
    plan.write(settings, std::vector{step_settings<float>(step, /*learning_rate=*/0.02)});
    plan.run();
    losses.push_back(plan.read(loss)[0]);
  }
  runtime.store(net.parameters);
  std::cout << "the loss fell from " << losses.front() << " to " << losses.back() << '\n';
  return losses.back() < losses.front() / 3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
