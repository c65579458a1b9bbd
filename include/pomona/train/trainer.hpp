// Takes training steps on batches that are already in memory. run_steps.hpp builds a whole run on it.
#pragma once

#include <map>
#include <tuple>

#include "pomona/ops/minimize.hpp"
#include "pomona/train/batch.hpp"
#include "pomona/train/optimizer.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona {

/// Records a model's losses, and their gradients, for batches shaped like one example.
template <class G, class Batch>
struct RecordedLosses {
  Photos<G> photos;
  decltype(Batch{}.label_input(std::declval<G&>())) labels;
  std::vector<std::pair<std::string, Value<typename G::Real>>> losses;
  int classes;

  template <class Net>
  RecordedLosses(G& graph, const Net& net, const Batch& example)
      : photos(graph, static_cast<int>(example.images.size()), padded_size(example.images)),
        labels(example.label_input(graph)),
        classes(net.class_count()) {
    const auto terms = net.losses(photos, labels);
    minimize<G>(terms);
    for (const auto& term : terms) losses.emplace_back(term.name(), term);
  }

  void write(Plan<G>& plan, const Batch& batch) const {
    write_photos(plan, photos, batch.images);
    batch.write_labels(plan, labels, classes);
  }

  std::vector<NamedLoss> read(Plan<G>& plan) const {
    std::vector<NamedLoss> values;
    values.reserve(losses.size());
    for (const auto& [name, loss] : losses) values.push_back({name, plan.read(loss)[0]});
    return values;
  }
};

/// The model must outlive its Trainer, and gets the new weights only from store().
template <class Net, class Backend>
class Trainer {
 public:
  using Batch = BatchFor<Net>;

  /// Recipe explains `averaging`.
  Trainer(Net& net, Backend backend, const Optimizer& optimizer, double averaging = 0)
      : net_(&net),
        optimizer_(optimizer),
        averaging_(averaging),
        runtime_(net.parameters, std::move(backend), Mode::training) {
    require(averaging >= 0 && averaging < 1, "averaging must be at least 0 and below 1, not ", averaging);
  }

  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer() = default;

  /// Forward, assignment, losses, backward and update: on a GPU, one CUDA graph.
  std::vector<NamedLoss> step(const Batch& batch, double learning_rate) {
    const Extent padded = padded_size(batch.images);
    const Key key(batch.images.size(), padded.height, padded.width, batch.capacity());
    auto& [recorded, settings, plan] = plans_.try_emplace(key, G(net_->parameters), *this, batch).first->second;
    recorded.write(plan, batch);
    plan.write(settings, std::vector{step_settings<Real>(steps_taken_++, learning_rate, averaging_)});
    plan.run();
    return recorded.read(plan);
  }

  void store() { runtime_.store(net_->parameters, averages_state); }

 private:
  using G = TrainingGraph<Backend>;
  using Real = typename Backend::Real;
  using Key = std::tuple<std::size_t, int, int, int>;

  struct Prepared {
    RecordedLosses<G, Batch> recorded;
    Value<math::StepSettings<Real>> settings;
    Plan<G> plan;

    Prepared(G graph, Trainer& trainer, const Batch& example)
        : recorded(graph, *trainer.net_, example),
          settings(optimize(graph, trainer.optimizer_, trainer.averaging_ > 0)),
          plan(std::move(graph), trainer.runtime_) {}
  };

  Net* net_;
  Optimizer optimizer_;
  double averaging_;
  Runtime<Backend> runtime_;
  std::map<Key, Prepared> plans_;
  Index steps_taken_ = 0;
};

}  // namespace pomona
