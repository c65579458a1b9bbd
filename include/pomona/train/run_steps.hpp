// The training loop, which is the same for every model.
#pragma once

#include "pomona/core/prefetch.hpp"
#include "pomona/train/checkpoint.hpp"
#include "pomona/train/memory_check.hpp"
#include "pomona/train/validator.hpp"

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
void run_steps(Net& net, Backend backend, const Recipe& asked, const Data& dataset, const std::vector<Extent>& sizes,
               const Load& load, const RunOptions& options) {
  const Recipe recipe = asked.for_model(net.parameters);
  const Processes& processes = options.processes;
  require_memory(net, backend, recipe, sizes, load, options);
  const RunSettings settings = run_settings(recipe, dataset, options);
  require_same_run(settings, processes);
  Trainer trainer(net, std::move(backend), recipe.optimizer, recipe.averaging, processes);
  Checkpoints checkpoints(options, settings);
  RunHistory history = checkpoints.resume(trainer);

  // Together the processes take the batches that one would take alone, if its batch were theirs put together.
  Recipe whole = recipe;
  whole.batch *= processes.count;
  const Random random(recipe.seed);
  const Index first = history.steps(), steps = whole.total_steps(std::ssize(sizes));
  require(first <= steps, options.checkpoint.string(), ": the checkpoint has more steps than the run");
  const std::vector<int> order = photo_order(sizes, whole.batch, steps, random.fork("order"));
  // A GPU leaves the cores free to decode ahead. On a CPU that would only stall the kernels' threads.
  const int ahead = std::derived_from<Backend, cpu::HostDevice> ? 0 : std::max(recipe.batch, decoding_threads());
  const int first_image = processes.rank * recipe.batch;
  Prefetch<std::invoke_result_t<Load, int, Random>> samples((steps - first) * recipe.batch, ahead, [&](Index job) {
    const Index i = (first + job / recipe.batch) * whole.batch + first_image + job % recipe.batch;
    return load(order[i], random.fork("augment").fork(i));
  });

  const Validator validator(options, steps, recipe.batch * median_size(sizes).padded().area());
  validator.forget_other_photos(history);

  const auto report = [&](Index step, const std::string& validation_error = "") {
    if (!options.on_step) return;
    options.on_step({step + 1, steps, recipe.rate_at(step, steps), history.at(step), step < first,
                     history.scores.contains(step) ? history.scores[step] : Scores{}, validation_error});
  };
  for (Index step = 0; step < first; ++step) report(step);
  const auto queue = [&](Index step) {
    if (step == steps) return;
    BatchFor<Net> batch;
    if constexpr (!SegmentationModel<Net>) {
      batch.seed = random.fork("sample").fork(step).bits();
      batch.first_image = first_image;
    }
    for (auto& [image, labels] : samples.next(recipe.batch)) {
      batch.images.push_back(std::move(image));
      batch.labels.push_back(std::move(labels));
    }
    trainer.queue(batch);
  };
  queue(first);
  for (Index step = first; step < steps; ++step) {
    history.add(trainer.step(recipe.rate_at(step, steps), [&] { queue(step + 1); }));
    report(step, validator.score_if_due(step, trainer, history));
    const bool stopping = processes.any(options.should_stop && options.should_stop());
    stopping || step + 1 == steps ? checkpoints.save_now(trainer, history) : checkpoints.save_if_due(trainer, history);
    if (!stopping) continue;
    processes.wait_for_all();
    throw Stopped(text("stopped after step ", step + 1, " of ", steps));
  }
  trainer.store();
}

}  // namespace pomona::training
