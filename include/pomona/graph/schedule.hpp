// What an op sees while it turns itself into launches: pointers to its tensors, parameters and gradients.
//
// Every op is lowered twice. The first time, pointers are placeholders, and asking for one marks that memory as live in
// the current step. Memory is then planned, and the second time the pointers are real. So an op never lists what it
// touches, and cannot list it wrongly. The same requests say which steps are independent.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pomona/graph/launch_pool.hpp"
#include "pomona/graph/memory_plan.hpp"
#include "pomona/graph/notes.hpp"
#include "pomona/graph/runtime.hpp"
#include "pomona/graph/value.hpp"
#include "pomona/math/pointwise.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona {

template <class Backend>
class Schedule {
 public:
  using Real = typename Backend::Real;

  /// The first blocks are the graph's tensors. With no runtime, this is the measuring pass.
  Schedule(const Parameters& parameters, Mode mode, bool fuses, std::vector<Lifetime> tensors,
           Runtime<Backend>* runtime, std::vector<std::byte*> addresses)
      : parameters_(&parameters),
        mode_(mode),
        fuses_(fuses),
        runtime_(runtime),
        blocks_(std::move(tensors)),
        addresses_(std::move(addresses)) {}

  /// Whether ops may take work off each other, as the plan is not for inspection.
  bool fuses() const { return fuses_; }

  Schedule& begin_step(std::string name) {
    // Derived weights get a new step now and then, so that they are not all held from the start.
    if (ConcurrentBackend<Backend> && mode_ == Mode::training && (steps_.empty() || derived_bytes_ > pool_bytes)) {
      deriving_step_ = add_step("derived weights");
      derived_bytes_ = 0;
    }
    step_ = add_step(std::move(name));
    return *this;
  }

  /// An op may begin further steps, for parts of its work that a GPU can run side by side.
  std::string step_name() const { return steps_[step_].name; }
  void follow_all_steps() { steps_[step_].follows_all = true; }
  void communicate() { touch(Accesses::communication, true); }

  template <class Kernel>
  void launch(const Kernel& kernel) {
    const Launch<Backend> run = [kernel](Backend& backend) { backend.launch(kernel); };
    if (deriving_) return run(runtime_->backend());
    pooling() ? pools_[step_].add_alone(run) : steps_[step_].launches.push_back(run);
  }

  /// Functors one after another, which a GPU does in one launch.
  template <class... Kernels>
  void launch_in_turn(const Kernels&... kernels) {
    if constexpr (ConcurrentBackend<Backend>) {
      launch(math::InTurn<Kernels...>{math::make_list(kernels...), counters<math::TurnCounters>(1)});
    } else {
      (launch(kernels), ...);
    }
  }

  /// Inside derive() or later(), a GPU merges this functor with the others of its type.
  template <class Kernel>
  void launch_with_others(const Kernel& kernel) {
    if constexpr (ConcurrentBackend<Backend>) {
      if (pooling()) return pools_[step_].add(kernel);
    }
    launch(kernel);
  }

  /// Small work that only the update waits for. A GPU gathers it into a later step, so `task` must ask for its pointers
  /// itself.
  void later(std::function<void(Schedule&)> task) {
    ConcurrentBackend<Backend> ? postponed_.push_back(std::move(task)) : task(*this);
  }

  void catch_up(std::size_t least_tasks = 1) {
    if (postponed_.size() < least_tasks) return;
    begin_step("parameter gradients");
    for (const auto& task : std::exchange(postponed_, {})) {
      pools_[step_].begin_task();
      task(*this);
    }
  }

  void close() {
    for (const auto& [step, pool] : std::exchange(pools_, {})) {
      steps_[step].launches = pool.launches(runtime_ ? &runtime_->backend() : nullptr);
    }
  }

  void count_multiply_adds(Index count) { steps_[step_].multiply_adds += count; }

  // Tensors and buffers. A pointer is good for the current step only.

  template <class T>
  const T* read(Buffer<T> buffer) {
    return pointer(buffer, false);
  }
  template <class T>
  const T* read(const Value<T>& value) {
    return read(Buffer<T>{value.id});
  }
  template <class T>
  const T* read(const std::optional<Value<T>>& value) {
    return value ? read(*value) : nullptr;
  }
  template <class T>
  T* write(const Value<T>& value) {
    return data(Buffer<T>{value.id});
  }

  template <class T>
  Buffer<T> allocate(Index count) {
    blocks_.push_back({sizeof(T) * count});
    return {static_cast<int>(blocks_.size()) - 1};
  }

  /// For reading and writing.
  template <class T>
  T* data(Buffer<T> buffer) {
    return pointer(buffer, true);
  }

  template <class T>
  T* scratch(Index count) {
    return data(allocate<T>(count));
  }

  /// Memory that starts as zeros and lasts from run to run.
  template <class T>
  Buffer<T> state(const std::string& key, Index count) {
    if (!states_.contains(key)) {
      states_[key] = allocate<T>(count).block;
      lasting_[states_[key]] = runtime_ ? runtime_->state(key, sizeof(T) * count) : nullptr;
    }
    return {states_[key]};
  }

  /// Zeros of its own for one kernel, which must leave them so.
  template <class T>
  T* counters(Index count) {
    return data(state<T>(text("counters ", states_.size(), " of ", sizeof(T) * count), count));
  }

  /// A function of parameters alone, such as a packed filter, which `fill(pointer)` computes. If none of the
  /// `sources` learns, that happens once for all plans instead of in every run. `fill` may not allocate.
  template <class T, class Fill>
  Buffer<T> derive(std::string key, const std::vector<ParameterId>& sources, Index count, Fill fill) {
    if (any_learns(sources)) {
      const Buffer<T> buffer = allocate<T>(count);
      const int own_step = step_;
      if constexpr (ConcurrentBackend<Backend>) {
        pools_[step_ = deriving_step_].begin_task();
        derived_bytes_ += sizeof(T) * count;
      }
      fill(data(buffer));
      step_ = own_step;
      return buffer;
    }
    for (const ParameterId source : sources) key += ' ' + (*parameters_)[source].name;
    deriving_ = runtime_ && !runtime_->has_state(key);
    const Buffer<T> buffer = state<T>(key, count);
    if (deriving_) fill(data(buffer));
    deriving_ = false;
    return buffer;
  }

  // Parameters.

  const Parameters& parameters() const { return *parameters_; }

  bool any_learns(const std::vector<ParameterId>& ids) const {
    return mode_ == Mode::training && std::ranges::any_of(ids, [&](auto id) { return (*parameters_)[id].learns(); });
  }

  Real* all_parameters() { return runtime_ ? runtime_->weights() : address<Real>(nullptr, 0); }
  Real* all_parameter_gradients() { return runtime_ ? runtime_->gradients() : address<Real>(nullptr, 0); }

  Real* parameter(ParameterId id) {
    const Parameter& parameter = (*parameters_)[id];
    if (mode_ == Mode::training && parameter.role == Role::statistic && !parameter.frozen)
      touch(Accesses::of(id), true);
    return all_parameters() + (runtime_ ? runtime_->offset(id) : 0);
  }

  Real* parameter_gradient(ParameterId id) {
    touch(Accesses::of(id), true);
    return all_parameter_gradients() + (runtime_ ? runtime_->offset(id) : 0);
  }

  /// A frozen parameter's gradient goes to scratch memory, so kernels need no special case for it.
  math::Sink<Real> gradient_sink(ParameterId id) {
    if (!any_learns({id})) return {scratch<Real>((*parameters_)[id].size())};
    Real* gradient = parameter_gradient(id);
    return {gradient, contributions_[id]++ == 0 ? nullptr : gradient};
  }

  /// How often each parameter's gradient has been added to so far.
  const std::map<ParameterId, int>& contributions() const { return contributions_; }

  TensorNotes<Real>& notes(int value) { return notes_[value]; }

  // Gradients of tensors. A gradient buffer is written once: a further contribution makes a new sum. That lets
  // tensors share one buffer, so an addition's backward pass costs nothing.

  bool has_gradient(int value) const { return gradients_.contains(value); }

  template <class T>
  Buffer<T> gradient_buffer(const Value<T>& value) const {
    const Buffer<std::byte> buffer = gradients_.at(value.id).buffer;
    return {buffer.block, buffer.byte_offset};
  }

  template <class T>
  const T* gradient(const Value<T>& value) {
    return read(gradient_buffer(value));
  }

  GradientNotes<Real>& gradient_notes(int value) { return gradients_.at(value).notes; }

  /// A gradient that is not needed goes to scratch memory.
  template <class T>
  math::Sink<T> gradient_sink(const Value<T>& value) {
    if (!value.needs_gradient) return {scratch<T>(value.shape.elements())};
    const T* previous = has_gradient(value.id) ? gradient(value) : nullptr;
    const Buffer<T> sum = allocate<T>(value.shape.elements());
    gradients_[value.id] = {{sum.block}};
    return {data(sum), previous};
  }

  /// Adds a finished buffer to the gradient of `value`, with no copy if it is the first contribution.
  template <class T>
  void pass_gradient(const Value<T>& value, Buffer<T> contribution, const std::optional<ChunkSums<Real>>& sums = {}) {
    if (!value.needs_gradient) return;
    if (has_gradient(value.id)) return launch(math::AddTo<T>{value.shape, read(contribution), gradient_sink(value)});
    gradients_[value.id] = {{contribution.block, contribution.byte_offset}, {.sums = sums}};
  }

  // The outcome.

  const std::vector<Step<Backend>>& steps() const { return steps_; }
  const std::vector<Lifetime>& blocks() const { return blocks_; }

  std::size_t state_bytes() const {
    std::size_t total = 0;
    for (const auto& [key, block] : states_) total += blocks_[block].bytes;
    return total;
  }

 private:
  static constexpr std::size_t pool_bytes = std::size_t{16} << 20;

  struct Gradient {
    Buffer<std::byte> buffer;
    GradientNotes<Real> notes;
  };

  int add_step(std::string name) {
    steps_.push_back({std::move(name)});
    return static_cast<int>(steps_.size()) - 1;
  }

  bool pooling() const { return pools_.contains(step_); }

  bool touch(int resource, bool writes) {
    if (pooling()) pools_[step_].touch(resource, writes);
    return steps_[step_].accesses.add(resource, writes);
  }

  template <class T>
  T* pointer(Buffer<T> buffer, bool writes) {
    if (!deriving_ && touch(buffer.block, writes)) steps_[step_].bytes_touched += blocks_[buffer.block].bytes;
    if (const auto lasting = lasting_.find(buffer.block); lasting != lasting_.end()) {
      return address<T>(lasting->second, buffer.byte_offset);
    }
    blocks_[buffer.block].include(step_);
    return address<T>(runtime_ ? addresses_[buffer.block] : nullptr, buffer.byte_offset);
  }

  /// Placeholders are not null, since null tells a kernel that an operand is absent. They are never dereferenced.
  template <class T>
  static T* address(std::byte* block, std::size_t byte_offset) {
    alignas(MemoryPlan::alignment) static std::byte placeholder[MemoryPlan::alignment];
    return reinterpret_cast<T*>(block ? block + byte_offset : placeholder);
  }

  const Parameters* parameters_;
  Mode mode_;
  bool fuses_;
  Runtime<Backend>* runtime_;
  std::vector<Lifetime> blocks_;
  std::vector<std::byte*> addresses_;
  std::map<int, std::byte*> lasting_;
  std::map<std::string, int> states_;
  std::map<int, TensorNotes<Real>> notes_;
  std::map<int, Gradient> gradients_;
  std::map<ParameterId, int> contributions_;
  std::vector<Step<Backend>> steps_;
  int step_ = 0;
  std::map<int, LaunchPool<Backend>> pools_;
  std::vector<std::function<void(Schedule&)>> postponed_;
  int deriving_step_ = 0;
  std::size_t derived_bytes_ = 0;
  bool deriving_ = false;
};

}  // namespace pomona
