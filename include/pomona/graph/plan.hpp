// A graph made ready to run: fused, differentiated, placed in memory and, on a GPU, captured as one CUDA graph.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "pomona/graph/branches.hpp"
#include "pomona/graph/graph.hpp"

namespace pomona {

enum class PlanStyle {
  fast,
  /// No fusion and no reuse of memory, so every tensor and gradient can be read after a run.
  inspectable,
};

struct Footprint {
  std::size_t launches = 0;
  /// Parameters, gradients, packed filters, optimiser state and the arena.
  std::size_t bytes = 0;
  Index multiply_adds = 0;
};

template <class Backend>
std::vector<Lifetime> lifetimes(const Schedule<Backend>& schedule, Mode mode) {
  std::vector<Lifetime> blocks = schedule.blocks();
  // Prediction has memory to spare, and reserves for a whole tower. Training does so for a layer's filter gradient.
  if constexpr (ConcurrentBackend<Backend>)
    reserve_for_branches(schedule.steps(), blocks, mode == Mode::training ? 4 : 16);
  return blocks;
}

/// What a fast plan of this graph would need. It touches no device.
template <class G>
Footprint footprint(G graph) {
  graph.fuse();
  const auto schedule = graph.lower();
  const ParameterLayout layout(schedule.parameters(), G::mode);
  Footprint total;
  total.bytes = sizeof(typename G::Real) * (layout.total + layout.learning) + schedule.state_bytes() +
                plan_memory(lifetimes(schedule, G::mode)).bytes;
  for (const auto& step : schedule.steps()) {
    total.launches += step.launches.size();
    total.multiply_adds += step.multiply_adds;
  }
  return total;
}

/// Plans of one Runtime share its arena: write a plan's inputs, run it and read its results before using another.
template <class G>
class Plan {
 public:
  using Backend = typename G::Backend;

  Plan(G graph, Runtime<Backend>& runtime, PlanStyle style = PlanStyle::fast)
      : graph_(std::move(graph)), runtime_(&runtime), style_(style) {
    require(runtime.mode() == G::mode, "a runtime serves either training graphs or inference graphs, not both");
    if (style == PlanStyle::fast) graph_.fuse();
    blocks_ = lifetimes(graph_.lower(), G::mode);
    if (style == PlanStyle::fast) memory_ = plan_memory(blocks_);
  }

  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  template <class T>
  void write(const Value<T>& input, std::span<const std::type_identity_t<T>> values) {
    require(std::ssize(values) == input.shape.elements(), graph_.name_of(input.id), ": ", values.size(),
            " values were given for the shape ", input.shape);
    runtime_->backend().upload(address(input), values.data(), values.size_bytes());
  }

  /// Like write(), from the device's own memory.
  template <class T>
  void copy_in(const Value<T>& input, const std::byte* device) {
    runtime_->backend().copy(address(input), device, sizeof(T) * input.shape.elements());
  }

  /// On a GPU it returns at once, and read() waits.
  void run() {
    bind();
    replay_();
  }

  /// `count` elements from `first` on; by default, all.
  template <class T>
  std::vector<T> read(const Value<T>& value, Index first = 0, std::optional<Index> count = {}) {
    std::vector<T> host;
    read_into(host, value, first, count);
    return host;
  }

  /// As read(), in the memory that `host` already has.
  template <class T>
  void read_into(std::vector<T>& host, const Value<T>& value, Index first = 0, std::optional<Index> count = {}) {
    const T* device = address(value) + first;
    host = runtime_->download(device, count.value_or(value.shape.elements() - first), std::move(host));
  }

  template <class T>
  std::vector<T> read_gradient(const Value<T>& value) {
    bind();
    require(style_ == PlanStyle::inspectable, "only an inspectable plan keeps the gradients of tensors");
    require(schedule_->has_gradient(value.id), "no gradient reaches ", graph_.name_of(value.id));
    return runtime_->download(schedule_->gradient(value), value.shape.elements());
  }

  template <class T = typename G::Element>
  Value<T> find(const std::string& name) const {
    return graph_.template find<T>(name);
  }

  const std::vector<Step<Backend>>& steps() {
    bind();
    return schedule_->steps();
  }

 private:
  template <class T>
  T* address(const Value<T>& value) {
    bind();
    require(style_ == PlanStyle::inspectable || blocks_[value.id].last_step == INT_MAX, graph_.name_of(value.id),
            " does not outlast the run: keep() it, or make the plan inspectable");
    return reinterpret_cast<T*>(addresses_[value.id]);
  }

  void bind() {
    std::byte* arena = runtime_->arena(memory_.bytes);
    if (replay_ && (arena == arena_ || style_ == PlanStyle::inspectable)) return;
    arena_ = arena;
    addresses_.clear();
    for (std::size_t block = 0; block < blocks_.size(); ++block) addresses_.push_back(place(block));
    schedule_ = graph_.lower(runtime_, addresses_);
    replay_ = runtime_->backend().capture([this] { run_steps(runtime_->backend()); });
  }

  void run_steps(Backend& backend) const {
    const std::vector<Step<Backend>>& all = schedule_->steps();
    if constexpr (ConcurrentBackend<Backend>) {
      const StepOrder order = order_steps(all, [this](int a, int b) { return a == b || share_memory(a, b); });
      std::vector<typename Backend::Marks> ends;
      for (const Step<Backend>& step : all) {
        std::set<typename Backend::Marks::value_type> after;
        for (const int earlier : order.waits_for[ends.size()]) after.insert(ends[earlier].begin(), ends[earlier].end());
        ends.push_back(backend.branch(step.name, {after.begin(), after.end()}, [&] { step.run(backend); }));
      }
    } else {
      for (const Step<Backend>& step : all) step.run(backend);
    }
  }

  bool share_memory(int a, int b) const {
    if (style_ != PlanStyle::fast || a < 0 || b < 0 || !blocks_[a].used() || !blocks_[b].used()) return false;
    const std::vector<std::size_t>& start = memory_.offsets;
    return start[a] < start[b] + blocks_[b].bytes && start[b] < start[a] + blocks_[a].bytes;
  }

  std::byte* place(std::size_t block) {
    if (!blocks_[block].used()) return nullptr;
    if (style_ == PlanStyle::fast) return arena_ + memory_.offsets[block];
    // Separate allocations also let a sanitizer see a kernel overrun its tensor.
    return own_memory_.emplace_back(runtime_->backend().allocate(blocks_[block].bytes)).get();
  }

  G graph_;
  Runtime<Backend>* runtime_;
  PlanStyle style_;
  std::vector<Lifetime> blocks_;
  MemoryPlan memory_;
  std::byte* arena_ = nullptr;
  std::vector<std::shared_ptr<std::byte>> own_memory_;
  std::vector<std::byte*> addresses_;
  std::optional<Schedule<Backend>> schedule_;
  std::function<void()> replay_;
};

}  // namespace pomona
