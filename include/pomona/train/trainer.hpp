// Takes training steps on batches that are already in memory. train.hpp builds a whole run on it.
#pragma once

#include <bit>
#include <map>
#include <tuple>

#include "pomona/ops/minimize.hpp"
#include "pomona/ops/objects.hpp"
#include "pomona/predict/network_input.hpp"
#include "pomona/train/optimizer.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona {

/// Images at the network's scale, and the objects on each.
struct Batch {
  std::vector<Image> images;
  std::vector<std::vector<Target>> targets;

  /// Room for the fullest image, rounded up so that few batches need a plan of their own.
  int capacity() const {
    std::size_t most = 64;
    for (const auto& objects : targets) most = std::max(most, objects.size());
    return static_cast<int>(std::bit_ceil(most));
  }
};

/// Records a model's losses, and their gradients, for batches shaped like one example.
template <class G>
struct RecordedLosses {
  Photos<G> photos;
  Objects<G> objects;
  std::vector<std::pair<std::string, Value<typename G::Real>>> losses;
  int classes;

  template <class Net>
  RecordedLosses(G& graph, const Net& net, const Batch& example)
      : photos(graph, static_cast<int>(example.images.size()), padded_size(example.images)),
        objects(graph, photos.rgb.shape.batch, example.capacity()),
        classes(net.class_count()) {
    const auto terms = net.losses(photos, objects);
    minimize<G>(terms);
    for (const auto& term : terms) losses.emplace_back(term.name(), term);
  }

  void write(Plan<G>& plan, const Batch& batch) const {
    const Index capacity = objects.targets.shape.channels;
    require(std::ssize(batch.targets) == photos.rgb.shape.batch && batch.capacity() <= capacity,
            "a batch needs one list of objects for each image, within the graph's capacity");
    std::vector<Target> targets(static_cast<std::size_t>(objects.targets.shape.elements()));
    std::vector<int> counts;
    for (const std::vector<Target>& in_image : batch.targets) {
      for (const auto& [box, label] : in_image) {
        require(label >= 0 && label < classes, "the label ", label, " is not one of the model's ", classes);
        require(box.width() > 0 && box.height() > 0 && std::isfinite(box.area()), "an object's box has no area");
      }
      std::ranges::copy(in_image, targets.begin() + std::ssize(counts) * capacity);
      counts.push_back(static_cast<int>(in_image.size()));
    }
    write_photos(plan, photos, batch.images);
    plan.write(objects.targets, targets);
    plan.write(objects.counts, counts);
  }

  std::vector<NamedLoss> read(Plan<G>& plan) const {
    std::vector<NamedLoss> values;
    for (const auto& [name, loss] : losses) values.push_back({name, plan.read(loss)[0]});
    return values;
  }
};

/// The model must outlive its Trainer, and gets the new weights only from store().
template <class Net, class Backend>
class Trainer {
 public:
  Trainer(Net& net, Backend backend, const Optimizer& optimizer)
      : net_(&net), optimizer_(optimizer), runtime_(net.parameters, std::move(backend), Mode::training) {}

  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer() = default;

  /// Forward, assignment, losses, backward and update: on a GPU, one CUDA graph.
  std::vector<NamedLoss> step(const Batch& batch, double learning_rate) {
    const Extent padded = padded_size(batch.images);
    const Key key(batch.images.size(), padded.height, padded.width, batch.capacity());
    auto& [recorded, settings, plan] = plans_.try_emplace(key, G(net_->parameters), *this, batch).first->second;
    recorded.write(plan, batch);
    plan.write(settings, std::vector{step_settings<Real>(steps_taken_++, learning_rate)});
    plan.run();
    return recorded.read(plan);
  }

  void store() { runtime_.store(net_->parameters); }

 private:
  using G = TrainingGraph<Backend>;
  using Real = typename Backend::Real;
  using Key = std::tuple<std::size_t, int, int, int>;

  struct Prepared {
    RecordedLosses<G> recorded;
    Value<math::StepSettings<Real>> settings;
    Plan<G> plan;

    Prepared(G graph, Trainer& trainer, const Batch& example)
        : recorded(graph, *trainer.net_, example),
          settings(optimize(graph, trainer.optimizer_)),
          plan(std::move(graph), trainer.runtime_) {}
  };

  Net* net_;
  Optimizer optimizer_;
  Runtime<Backend> runtime_;
  std::map<Key, Prepared> plans_;
  Index steps_taken_ = 0;
};

}  // namespace pomona
