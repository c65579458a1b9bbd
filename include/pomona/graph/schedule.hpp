// What an op sees while it turns itself into launches: pointers to its tensors, parameters and gradients.
//
// Every op is lowered twice. The first time, pointers are placeholders, and asking for one marks that memory as live in
// the current step. Memory is then planned, and the second time the pointers are real. So an op never lists what it
// touches, and cannot list it wrongly.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pomona/graph/memory_plan.hpp"
#include "pomona/graph/runtime.hpp"
#include "pomona/graph/value.hpp"
#include "pomona/math/pointwise.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona {

/// Memory that an op carries from one step to a later one, such as from forward to backward.
template <class T>
struct Buffer {
  int block = -1;
  std::size_t byte_offset = 0;

  Buffer operator+(Index elements) const { return {block, byte_offset + sizeof(T) * elements}; }
};

/// One op's forward or backward work.
template <class Backend>
struct Step {
  std::string name;
  Index multiply_adds = 0;
  std::size_t bytes_touched = 0;
  std::vector<std::function<void(Backend&)>> launches;

  void run(Backend& backend) const {
    for (const auto& launch : launches) launch(backend);
  }
};

template <class Backend>
class Schedule {
 public:
  using Real = typename Backend::Real;

  /// The first blocks are the graph's tensors. With no runtime, this is the measuring pass.
  Schedule(const Parameters& parameters, Mode mode, std::vector<Lifetime> tensors, Runtime<Backend>* runtime,
           std::vector<std::byte*> addresses)
      : parameters_(&parameters),
        mode_(mode),
        runtime_(runtime),
        blocks_(std::move(tensors)),
        addresses_(std::move(addresses)) {}

  Schedule& begin_step(std::string name) {
    steps_.push_back({std::move(name)});
    touched_.clear();
    return *this;
  }

  template <class Kernel>
  void launch(const Kernel& kernel) {
    auto run = [kernel](Backend& backend) { backend.launch(kernel); };
    if (deriving_) return run(runtime_->backend());
    steps_.back().launches.emplace_back(run);
  }

  void count_multiply_adds(Index count) { steps_.back().multiply_adds += count; }

  // Tensors and buffers. A pointer is good for the current step only.

  template <class T>
  const T* read(const Value<T>& value) {
    return data(Buffer<T>{value.id});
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

  template <class T>
  T* data(Buffer<T> buffer) {
    if (touched_.insert(buffer.block).second) steps_.back().bytes_touched += blocks_[buffer.block].bytes;
    if (const auto lasting = lasting_.find(buffer.block); lasting != lasting_.end()) {
      return address<T>(lasting->second, buffer.byte_offset);
    }
    blocks_[buffer.block].include(static_cast<int>(steps_.size()) - 1);
    return address<T>(runtime_ ? addresses_[buffer.block] : nullptr, buffer.byte_offset);
  }

  template <class T>
  T* scratch(Index count) {
    return data(allocate<T>(count));
  }

  /// Memory that starts as zeros and lasts from run to run.
  template <class T>
  Buffer<T> state(const std::string& key, Index count) {
    const Buffer<T> buffer = allocate<T>(count);
    state_bytes_[key] = sizeof(T) * count;
    lasting_[buffer.block] = runtime_ ? runtime_->state(key, sizeof(T) * count) : nullptr;
    return buffer;
  }

  /// A function of parameters alone, such as a packed filter, which `fill(pointer)` computes. If none of the
  /// `sources` learns, that happens once for all plans instead of in every run. `fill` may not allocate.
  template <class T, class Fill>
  Buffer<T> derive(std::string key, const std::vector<ParameterId>& sources, Index count, Fill fill) {
    if (any_learns(sources)) {
      const Buffer<T> buffer = allocate<T>(count);
      fill(data(buffer));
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
  Real* parameter(ParameterId id) { return all_parameters() + (runtime_ ? runtime_->offset(id) : 0); }

  /// A frozen parameter's gradient goes to scratch memory, so kernels need no special case for it.
  math::Sink<Real> gradient_sink(ParameterId id) {
    if (!any_learns({id})) return {scratch<Real>((*parameters_)[id].size())};
    Real* gradient = all_parameter_gradients() + (runtime_ ? runtime_->offset(id) : 0);
    return {gradient, reached_.insert(id).second ? nullptr : gradient};
  }

  // Gradients of tensors. A gradient buffer is written once: a further contribution makes a new sum. That lets
  // tensors share one buffer, so an addition's backward pass costs nothing.

  bool has_gradient(int value) const { return gradients_.contains(value); }

  template <class T>
  Buffer<T> gradient_buffer(const Value<T>& value) const {
    const Buffer<std::byte> buffer = gradients_.at(value.id);
    return {buffer.block, buffer.byte_offset};
  }

  template <class T>
  const T* gradient(const Value<T>& value) {
    return data(gradient_buffer(value));
  }

  template <class T>
  math::Sink<T> gradient_sink(const Value<T>& value) {
    const T* previous = has_gradient(value.id) ? gradient(value) : nullptr;
    const Buffer<T> sum = allocate<T>(value.shape.elements());
    gradients_[value.id] = {sum.block};
    return {data(sum), previous};
  }

  /// Adds a finished buffer to the gradient of `value`, with no copy if it is the first contribution.
  template <class T>
  void pass_gradient(const Value<T>& value, Buffer<T> contribution) {
    if (!value.needs_gradient) return;
    if (has_gradient(value.id)) return launch(math::AddTo<T>{value.shape, data(contribution), gradient_sink(value)});
    gradients_[value.id] = {contribution.block, contribution.byte_offset};
  }

  // The outcome.

  const std::vector<Step<Backend>>& steps() const { return steps_; }
  const std::vector<Lifetime>& blocks() const { return blocks_; }

  std::size_t state_bytes() const {
    std::size_t total = 0;
    for (const auto& [key, bytes] : state_bytes_) total += bytes;
    return total;
  }

 private:
  /// Placeholders are not null, since null tells a kernel that an operand is absent. They are never dereferenced.
  template <class T>
  static T* address(std::byte* block, std::size_t byte_offset) {
    alignas(MemoryPlan::alignment) static std::byte placeholder[MemoryPlan::alignment];
    return reinterpret_cast<T*>(block ? block + byte_offset : placeholder);
  }

  const Parameters* parameters_;
  Mode mode_;
  Runtime<Backend>* runtime_;
  std::vector<Lifetime> blocks_;
  std::vector<std::byte*> addresses_;
  std::map<int, std::byte*> lasting_;
  std::map<std::string, std::size_t> state_bytes_;
  std::map<int, Buffer<std::byte>> gradients_;
  std::set<ParameterId> reached_;
  std::set<int> touched_;
  std::vector<Step<Backend>> steps_;
  bool deriving_ = false;
};

}  // namespace pomona
