// The record of what a model computes for one input shape. Calling a layer on a Tensor adds to it; a Plan runs it.
//
// An op is a struct with `forward(Schedule&)` and, if it has a gradient, `backward(Schedule&)`. The mode is part of
// the graph's type, so a program that only predicts never instantiates a backward kernel.
#pragma once

#include <algorithm>
#include <climits>
#include <functional>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "pomona/graph/fusion.hpp"
#include "pomona/graph/node.hpp"

namespace pomona {

template <class BackendType, Mode graph_mode>
class Graph {
 public:
  using Backend = BackendType;
  using Element = typename Backend::Element;
  using Real = typename Backend::Real;
  static constexpr Mode mode = graph_mode;
  static constexpr bool training = mode == Mode::training;

  /// `parameters` must outlive the graph and its plan.
  explicit Graph(const Parameters& parameters) : parameters_(&parameters) {}

  /// With several processes: sums `count` values over them all, in place. Ops call it on their loss normalisers.
  std::function<void(Schedule<Backend>&, Real* values, Index count)> across_processes;

  const Parameters& parameters() const { return *parameters_; }

  /// Whether training changes this parameter.
  bool updates(ParameterId id) const { return training && !(*parameters_)[id].frozen; }

  /// A new tensor for an op to write.
  template <class T = Element>
  Tensor<Graph, T> tensor(std::string name, const Shape& shape, bool needs_gradient = false) {
    require(shape.pixels() > 0 && shape.channels > 0 && shape.pixels() <= INT_MAX, name, ": the shape ", shape,
            " is empty or has over 2^31 pixels");
    tensors_.push_back({std::move(name), shape, &typeid(T), {sizeof(T) * shape.elements()}});
    return {{static_cast<int>(tensors_.size()) - 1, shape, training && needs_gradient}, this};
  }

  /// A tensor that the host writes before a run.
  template <class T = Element>
  Tensor<Graph, T> input(std::string name, const Shape& shape, bool needs_gradient = false) {
    return keep(tensor<T>(std::move(name), shape, needs_gradient));
  }

  /// Gives a tensor memory of its own, so that the host can read it after a run.
  template <class T>
  Tensor<Graph, T> keep(Tensor<Graph, T> tensor) {
    TensorRecord& record = tensors_[tensor.id];
    record.lifetime.include(0);
    record.lifetime.include(INT_MAX);
    ++record.readers;
    return tensor;
  }

  /// Records an op, named after its first output. `inputs` and `outputs` are tensor ids.
  template <class Op>
  void record(std::vector<int> inputs, std::vector<int> outputs, Op op) {
    for (const int input : inputs) ++tensors_[input].readers;
    Node<Backend> node{name_of(outputs.at(0)), std::move(inputs), std::move(outputs)};
    node.template hold<mode>(std::move(op));
    nodes_.push_back(std::move(node));
  }

  /// Offers one op in place of all those that led from `inputs` to `output`. A fast plan takes it, unless a gradient is
  /// needed, and drops the ops whose results nothing else reads.
  template <class T, class Op>
  void offer(std::vector<int> inputs, const Value<T>& output, Op op) {
    if (output.needs_gradient) return;
    Node<Backend> node{name_of(output.id), std::move(inputs), {output.id}};
    node.template hold<Mode::inference>(std::move(op));
    offers_.push_back(std::move(node));
  }

  /// The op that wrote `value`, if it is an Op. The pointer lasts until the next record().
  template <class Op, class T>
  const Op* producer(const Value<T>& value) const {
    const auto found =
        std::ranges::find(nodes_.rbegin(), nodes_.rend(), std::vector{value.id}, &Node<Backend>::outputs);
    return found == nodes_.rend() ? nullptr : std::any_cast<Op>(&found->op);
  }

  /// Every op of this type, in the order recorded. Their fields say which tensors they read and write.
  template <class Op>
  std::vector<Op> ops() const {
    std::vector<Op> found;
    for (const Node<Backend>& node : nodes_) {
      if (const Op* op = std::any_cast<Op>(&node.op)) found.push_back(*op);
    }
    return found;
  }

  const std::vector<Node<Backend>>& nodes() const { return nodes_; }

  /// Starts the backward pass at `value`, with this gradient.
  template <class T>
  void differentiate(const Value<T>& value, const Value<T>& gradient) {
    require(value.shape == gradient.shape, name_of(value.id), ": a gradient of ", gradient.shape, " for ", value.shape);
    ++tensors_[value.id].readers;
    ++tensors_[gradient.id].readers;
    seeds_.push_back([=](Schedule<Backend>& schedule) { schedule.pass_gradient(value, Buffer<T>{gradient.id}); });
  }

  /// Tells the op that writes `value` that a norm will measure it.
  void want_moments(int value) { tensors_[value].moments_wanted = true; }

  /// `ready` is called, in a step of its own, with the parameters whose gradients have just become final. Such steps
  /// run in order.
  using GradientsReady = std::function<void(Schedule<Backend>&, std::span<const ParameterId>)>;
  void on_gradients_ready(GradientsReady ready) { gradients_ready_ = std::move(ready); }

  /// Sets what follows the backward pass, normally an optimiser.
  void update_with(std::function<void(Schedule<Backend>&)> update) { update_ = std::move(update); }

  const std::string& name_of(int value) const { return tensors_[value].name; }
  const Shape& shape_of(int value) const { return tensors_[value].shape; }
  void rename(int value, const std::string& name) { tensors_[value].name = name; }

  /// The latest tensor of that name.
  template <class T>
  Value<T> find(const std::string& name) const {
    const auto found = std::ranges::find(tensors_.rbegin(), tensors_.rend(), name, &TensorRecord::name);
    require(found != tensors_.rend(), "the graph has no tensor named ", name);
    require(*found->type == typeid(T), name, " has another element type");
    return {static_cast<int>(tensors_.rend() - found) - 1, found->shape};
  }

  void fuse() {
    std::vector<int> readers(tensors_.size());
    std::ranges::transform(tensors_, readers.begin(), &TensorRecord::readers);
    take_offers(nodes_, std::exchange(offers_, {}), readers);
    fuse_epilogues(nodes_, readers);
    fuse_shortcuts(nodes_, readers);
    fused_ = true;
  }

  /// Forward through every op; then, in training, backward through those that a gradient reaches, and the update.
  Schedule<Backend> lower(Runtime<Backend>* runtime = nullptr, std::vector<std::byte*> addresses = {}) {
    return lower(runtime, std::move(addresses),
                 gradients_ready_ ? lower(nullptr, {}, {}).contributions() : Contributions{});
  }

 private:
  using Contributions = std::map<ParameterId, int>;

  /// `awaited` holds how often each parameter's gradient is added to before it is final.
  Schedule<Backend> lower(Runtime<Backend>* runtime, std::vector<std::byte*> addresses, Contributions awaited) {
    std::vector<Lifetime> lifetimes(tensors_.size());
    std::ranges::transform(tensors_, lifetimes.begin(), &TensorRecord::lifetime);
    Schedule<Backend> schedule(*parameters_, mode, fused_, std::move(lifetimes), runtime, std::move(addresses));
    for (int value = 0; value < std::ssize(tensors_); ++value) {
      if (tensors_[value].moments_wanted) schedule.notes(value).moments_wanted = true;
    }
    for (Node<Backend>& node : nodes_) node.forward(node, schedule.begin_step(node.name));
    if constexpr (training) lower_backward(schedule, awaited);
    if (update_) {
      schedule.begin_step("update").follow_all_steps();
      update_(schedule);
    }
    schedule.close();
    return schedule;
  }

  void lower_backward(Schedule<Backend>& schedule, Contributions& awaited) {
    // Enough to share a launch, and few enough that their partial sums are not held for long.
    constexpr std::size_t most_postponed = 64;
    for (const auto& seed : seeds_) seed(schedule.begin_step("first gradient"));
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      if (std::ranges::none_of(node->outputs, [&](int output) { return schedule.has_gradient(output); })) continue;
      require(node->backward != nullptr, node->name, ": this op has no gradient");
      node->backward(*node, schedule.begin_step(node->name + " (backward)"));
      schedule.catch_up(most_postponed);
      announce_gradients(schedule, awaited);
    }
    schedule.catch_up();
    announce_gradients(schedule, awaited);
  }

  void announce_gradients(Schedule<Backend>& schedule, Contributions& awaited) const {
    if (awaited.empty()) return;
    std::vector<ParameterId> ready;
    for (const auto& [id, count] : schedule.contributions()) {
      if (awaited.contains(id) && awaited[id] == count) ready.push_back(awaited.extract(id).key());
    }
    if (ready.empty()) return;
    schedule.begin_step("gradients ready").communicate();
    for (const ParameterId id : ready) schedule.parameter_gradient(id);
    gradients_ready_(schedule, ready);
  }

  struct TensorRecord {
    std::string name;
    Shape shape;
    const std::type_info* type;
    Lifetime lifetime;
    int readers = 0;
    bool moments_wanted = false;
  };

  const Parameters* parameters_;
  std::vector<TensorRecord> tensors_;
  std::vector<Node<Backend>> nodes_;
  std::vector<Node<Backend>> offers_;
  std::vector<std::function<void(Schedule<Backend>&)>> seeds_;
  std::function<void(Schedule<Backend>&)> update_;
  GradientsReady gradients_ready_;
  bool fused_ = false;
};

template <class Backend>
using InferenceGraph = Graph<Backend, Mode::inference>;
template <class Backend>
using TrainingGraph = Graph<Backend, Mode::training>;

}  // namespace pomona
