// Takes training steps on batches that are already in memory. run_steps.hpp builds a whole run on it.
#pragma once

#include <map>
#include <tuple>

#include "pomona/graph/staging.hpp"
#include "pomona/ops/minimize.hpp"
#include "pomona/train/batch.hpp"
#include "pomona/train/data_parallel.hpp"
#include "pomona/train/divergence.hpp"
#include "pomona/train/optimizer.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona {

/// Records a model's losses, and their gradients, for batches shaped like one example.
template <class G, class Batch>
struct RecordedLosses {
  Photos<G> photos;
  decltype(Batch::label_input(std::declval<G&>(), BatchShape{})) labels;
  std::vector<std::pair<std::string, Value<typename G::Real>>> losses;
  int classes;

  template <class Net>
  RecordedLosses(G& graph, const Net& net, const Batch& example) : RecordedLosses(graph, net, shape_of(example)) {}

  template <class Net>
  RecordedLosses(G& graph, const Net& net, const BatchShape& shape)
      : photos(graph, shape.images, shape.padded),
        labels(Batch::label_input(graph, shape)),
        classes(net.class_count()) {
    const auto terms = net.losses(photos, labels);
    minimize<G>(terms);
    for (const auto& term : terms) losses.emplace_back(term.name(), term);
  }

  std::vector<Value<typename G::Real>> scalars() const {
    std::vector<Value<typename G::Real>> all;
    for (const auto& [name, loss] : losses) all.push_back(loss);
    return all;
  }

  /// To a Plan or a Staging.
  void write(auto& plan, const Batch& batch) const {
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
  Trainer(Net& net, Backend backend, const Optimizer& optimizer, double averaging = 0, Processes processes = {})
      : net_(&net),
        optimizer_(optimizer),
        averaging_(averaging),
        processes_(std::move(processes)),
        runtime_(net.parameters, std::move(backend), Mode::training) {
    require(averaging >= 0 && averaging < 1, "averaging must be at least 0 and below 1, not ", averaging);
  }

  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer() = default;

  /// Forward, assignment, losses, backward and update: on a GPU, one CUDA graph. If a loss or gradient is not finite,
  /// this throws, and only live batch-norm statistics have changed.
  std::vector<NamedLoss> step(const Batch& batch, double learning_rate) {
    queue(batch);
    return step(learning_rate, [] {});
  }

  /// Uploads the next step's batch.
  void queue(const Batch& batch) {
    // All processes run one plan: NCCL needs graphs that were captured together, and each waits for the slowest anyway.
    BatchShape shape = shape_of(batch);
    for (const auto& other : processes_.gather(std::vector{shape})) shape.include(other[0]);
    const Key key(shape.images, shape.padded.height, shape.padded.width, shape.capacity);
    queued_ = &plans_.try_emplace(key, G(net_->parameters), *this, shape).first->second;
    queued_->recorded.write(staging_, batch);
  }

  /// A step on the queued batch. `meanwhile` is called while a GPU works, and may queue the next.
  std::vector<NamedLoss> step(double learning_rate, const std::function<void()>& meanwhile) {
    require(queued_ != nullptr, "a step needs a queued batch");
    auto& [await_gradients, recorded, settings, plan] = *std::exchange(queued_, nullptr);
    staging_.deliver(plan);
    plan.write(settings, std::vector{step_settings<Real>(steps_taken_, learning_rate, averaging_)});
    plan.run();
    meanwhile();

    std::vector<NamedLoss> losses = summed(recorded.read(plan));
    const bool taken = runtime_.download(state_array<math::Verdict<Real>>(verdict_state, 1), 1)[0].finite;
    if (!taken || !std::isfinite(StepReport{.losses = losses}.total_loss())) {
      fail("training diverged at step ", steps_taken_ + 1, ": ", first_bad_tensor(net_->parameters, runtime_, losses),
           "; try a lower learning rate");
    }
    ++steps_taken_;
    return losses;
  }

  /// Each process has batch-norm statistics of its own, and every model gets those of the first.
  void store() {
    runtime_.store(net_->parameters, averages_state);
    for (Parameter& parameter : net_->parameters) {
      if (parameter.role == Role::statistic) parameter.values = processes_.from_first(std::move(parameter.values));
    }
  }

  /// All that later steps depend on, under names such as "weights/neck.conv.bias" and "means/neck.conv.bias".
  Parameters state() {
    Parameters state;
    for_each_array([&](const std::string& name, Parameter like, const Real* device) {
      const std::vector<Real> values = runtime_.download(device, like.size());
      like.name = name;
      like.values.assign(values.begin(), values.end());
      state.add(std::move(like));
    });
    return state;
  }

  /// Takes up a state(), in its own order.
  void restore(const Parameters& state, Index steps_taken) {
    require(plans_.empty(), "a trainer can be restored only before its first step");
    auto saved = state.begin();
    for_each_array([&](const std::string& name, const Parameter& like, Real* device) {
      require(saved != state.end() && saved->name == name && std::ssize(saved->values) == like.size(),
              "this state is another trainer's: it lacks ", name);
      runtime_.upload(device, std::vector<Real>(saved->values.begin(), saved->values.end()));
      ++saved;
    });
    steps_taken_ = steps_taken;
  }

 private:
  using G = TrainingGraph<Backend>;
  using Real = typename Backend::Real;
  using Key = std::tuple<int, int, int, int>;

  struct Prepared {
    std::function<void(Schedule<Backend>&)> await_gradients;
    RecordedLosses<G, Batch> recorded;
    Value<math::StepSettings<Real>> settings;
    Plan<G> plan;

    Prepared(G graph, Trainer& trainer, const BatchShape& shape)
        : await_gradients(share_among(graph, trainer.processes_)),
          recorded(graph, *trainer.net_, shape),
          settings(optimize(graph, trainer.optimizer_, trainer.averaging_ > 0, recorded.scalars(), await_gradients)),
          plan(std::move(graph), trainer.runtime_) {}
  };

  template <class T>
  T* state_array(const std::string& key, Index count) {
    return reinterpret_cast<T*>(runtime_.state(key, sizeof(T) * count));
  }

  void for_each_array(const std::function<void(const std::string&, const Parameter&, Real*)>& visit) {
    const Parameters& parameters = net_->parameters;
    const auto visit_all = [&](const char* key, Real* values, Index count) {
      for (const ParameterId id : parameters.ids()) {
        const Index offset = runtime_.offset(id);
        if (offset < count) visit(text(key, '/', parameters[id].name), parameters[id], values + offset);
      }
    };
    visit_all("weights", runtime_.weights(), runtime_.layout().total);
    for (const OptimizerState& one : optimizer_states(optimizer_, averaging_ > 0, runtime_.layout()))
      visit_all(one.key, state_array<Real>(one.key, one.count), one.count);
  }

  /// Each process has its own images' share of each loss.
  std::vector<NamedLoss> summed(std::vector<NamedLoss> losses) const {
    std::vector<double> own;
    for (NamedLoss& loss : losses) own.push_back(std::exchange(loss.value, 0));
    for (const std::vector<double>& shares : processes_.gather(own)) {
      for (std::size_t i = 0; i < losses.size(); ++i) losses[i].value += shares.at(i);
    }
    return losses;
  }

  Net* net_;
  Optimizer optimizer_;
  double averaging_;
  Processes processes_;
  Runtime<Backend> runtime_;
  std::map<Key, Prepared> plans_;
  Staging<G> staging_;
  Prepared* queued_ = nullptr;
  Index steps_taken_ = 0;
};

}  // namespace pomona
