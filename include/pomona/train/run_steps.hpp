// The training loop, which is the same for every model.
#pragma once

#include "pomona/core/prefetch.hpp"
#include "pomona/cpu/host_device.hpp"
#include "pomona/data/dataset.hpp"
#include "pomona/train/photo_order.hpp"
#include "pomona/train/recipe.hpp"
#include "pomona/train/run_options.hpp"
#include "pomona/train/trainer.hpp"

namespace pomona::training {

/// By the short side.
inline Extent median_size(std::vector<Extent> sizes) {
  std::ranges::stable_sort(sizes, {}, [](Extent size) { return std::min(size.height, size.width); });
  return sizes.at(sizes.size() / 2);
}

/// Checks that the recipe and the data suit the model, and draws the weights that it lacks.
template <class Net>
void prepare(Net& net, const std::vector<std::string>& classes, const Recipe& recipe) {
  require(recipe.batch >= 1 && recipe.batch <= 4096, "the batch must be from 1 to 4096 photos, not ", recipe.batch);
  require(recipe.steps >= 0 && recipe.steps <= 10'000'000 && recipe.epochs > 0, "a run has 1 to 10,000,000 steps");
  require(std::ssize(classes) == net.class_count(), "the model has ", net.class_count(), " classes, but the data has ",
          classes.size(), ": ", comma_separated(classes));
  net.parameters.initialize(recipe.seed);
  net.settings.classes = classes;
}

/// `load(index, random)` gives one augmented image and its labels, on any thread. `sizes` has one entry for each index.
/// The dataset that they come from, a Dataset or a MaskDataset, serves only to tell one run from another.
template <class Net, class Backend, class Data, class Load>
void run_steps(Net& net, Backend backend, const Recipe& recipe, const Data& /*dataset*/,
               const std::vector<Extent>& sizes, const Load& load, const RunOptions& options) {
  const Random random(recipe.seed);
  const Index steps = recipe.total_steps(std::ssize(sizes));
  const std::vector<int> order = photo_order(sizes, recipe.batch, steps, random.fork("order"));
  // A GPU leaves the cores free to decode ahead. On a CPU that would only stall the kernels' threads.
  const int ahead = std::derived_from<Backend, cpu::HostDevice> ? 0 : std::max(recipe.batch, decoding_threads());
  Prefetch<std::invoke_result_t<Load, int, Random>> samples(
      std::ssize(order), ahead, [&](Index i) { return load(order[i], random.fork("augment").fork(i)); });

  Trainer trainer(net, std::move(backend), recipe.optimizer, recipe.averaging);
  for (Index step = 0; step < steps; ++step) {
    BatchFor<Net> batch;
    if constexpr (!SegmentationModel<Net>) batch.seed = random.fork("sample").fork(step).bits();
    for (auto& [image, labels] : samples.next(recipe.batch)) {
      batch.images.push_back(std::move(image));
      batch.labels.push_back(std::move(labels));
    }
    const double rate = recipe.rate_at(step, steps);
    const StepReport report{step + 1, steps, rate, trainer.step(batch, rate)};
    require(std::isfinite(report.total_loss()), "training diverged at step ", report.step,
            ": the loss is not finite; try a lower learning rate");
    if (options.on_step) options.on_step(report);
  }
  trainer.store();
}

}  // namespace pomona::training
