// A whole training run.
#pragma once

#include "pomona/cpu/host_device.hpp"
#include "pomona/eval/counting.hpp"
#include "pomona/predict/detect_dataset.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/train/photo_order.hpp"
#include "pomona/train/trainer.hpp"
#include "pomona/train/training_photos.hpp"

namespace pomona {

/// Sets the model's count threshold to the one that suits these photos best.
template <class Net, class Backend>
void calibrate_counts(Net& net, const Dataset& dataset, Backend backend) {
  const Dataset matched = with_classes(dataset, net.settings.classes);
  Detector detector(net, std::move(backend));
  net.settings.count_threshold = choose_count_threshold(matched, detect_dataset(detector, matched));
}

namespace training {

template <class Net>
void prepare(Net& net, const Dataset& dataset, const std::vector<Photo>& photos, const Recipe& recipe) {
  require(recipe.batch >= 1 && recipe.batch <= 4096, "the batch must be from 1 to 4096 photos, not ", recipe.batch);
  require(recipe.steps >= 0 && recipe.steps <= 10'000'000 && recipe.epochs > 0, "a run has 1 to 10,000,000 steps");
  require(std::ssize(dataset.classes) == net.class_count(), "the model has ", net.class_count(),
          " classes, but the data has ", dataset.classes.size(), ": ", comma_separated(dataset.classes));
  if (recipe.freeze) net.freeze_as_paper();
  for (const Parameter& parameter : net.parameters) {
    require(!recipe.freeze || !parameter.frozen || !parameter.values.empty(),
            "this recipe freezes the backbone's statistics, so it needs pretrained weights: give --pretrained");
  }
  net.parameters.initialize(recipe.seed);
  net.settings.classes = dataset.classes;
  net.settings.input = training_size(photos, recipe);
  net.settings.selection = recipe.as_mmdetection ? SelectionRules::mmdetection() : SelectionRules{};
}

template <class Net, class Backend>
void take_steps(Net& net, const std::vector<Photo>& photos, Backend backend, const Recipe& recipe,
                const StepCallback& on_step) {
  const Random random(recipe.seed);
  const Index steps = recipe.total_steps(std::ssize(photos));
  std::vector<Extent> sizes(photos.size());
  std::ranges::transform(photos, sizes.begin(), &Photo::size);
  const std::vector<int> order = photo_order(sizes, recipe.batch, steps, random.fork("order"));
  // A GPU leaves the cores free to decode ahead. On a CPU that would only stall the kernels' threads.
  const int ahead = std::derived_from<Backend, cpu::HostDevice> ? 0 : std::max(recipe.batch, decoding_threads());
  Prefetch<Sample> samples(std::ssize(order), ahead, [&, input = net.settings.input](Index i) {
    return load_sample(photos[order[i]], input, recipe.augmentation, random.fork("augment").fork(i));
  });

  Trainer trainer(net, std::move(backend), recipe.optimizer);
  for (Index step = 0; step < steps; ++step) {
    Batch batch;
    for (Sample& sample : samples.next(recipe.batch)) {
      batch.images.push_back(std::move(sample.image));
      batch.targets.push_back(std::move(sample.targets));
    }
    const double rate = recipe.rate_at(step, steps);
    const StepReport report{step + 1, steps, rate, trainer.step(batch, rate)};
    require(std::isfinite(report.total_loss()), "training diverged at step ", report.step,
            ": the loss is not finite; try a lower learning rate");
    if (on_step) on_step(report);
  }
  trainer.store();
}

/// Enough photos, spread evenly, to place a threshold.
inline Dataset calibration_sample(const Dataset& dataset) {
  constexpr std::size_t most_photos = 64;
  Dataset sample{dataset.classes};
  const std::size_t stride = divide_up(dataset.photos.size(), most_photos);
  for (std::size_t i = 0; i < dataset.photos.size(); i += stride) sample.photos.push_back(dataset.photos[i]);
  return sample;
}

}  // namespace training

/// Trains `net` from whatever weights it has, drawing the others from the seed, and fills in its settings.
template <class Net, class Backend>
void train(Net& net, const Dataset& dataset, Backend backend, const Recipe& recipe = {},
           const StepCallback& on_step = {}) {
  const std::vector<Photo> photos = training_photos(dataset, recipe);
  training::prepare(net, dataset, photos, recipe);
  training::take_steps(net, photos, backend, recipe, on_step);
  calibrate_counts(net, training::calibration_sample(dataset), backend);
}

}  // namespace pomona
