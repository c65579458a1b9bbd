// The sums that make several processes' steps one step.
//
// Each loss is divided by the total of its normaliser over all processes, and gradients are summed. That is the step
// that one process would take with all the images.
#pragma once

#include "pomona/cpu/host_device.hpp"
#include "pomona/cuda/stream_call.hpp"
#include "pomona/graph/graph.hpp"
#include "pomona/train/processes.hpp"

namespace pomona {

/// A call on the host, launched like a kernel.
struct HostCall {
  static constexpr math::Traversal traversal = math::Traversal::items;
  static constexpr Index count = 1;
  std::function<void()> call;

  void operator()(Index /*item*/) const { call(); }
};

/// Emits the sums of one graph. Gradients go in buckets, each as soon as the backward pass has finished with it.
template <class Backend>
class DataParallel {
 public:
  using Real = typename Backend::Real;

  DataParallel(const Parameters& parameters, Processes processes) : processes_(std::move(processes)) {
    require(std::is_same_v<Real, float>, "processes share gradients in fp32 only");
    require(on_host || processes_.sum_on_gpu, "processes on GPUs need a way to sum there, such as cuda::Nccl");
    const ParameterLayout layout(parameters, Mode::training);
    std::map<Index, ParameterId, std::greater<>> last_first;
    for (const ParameterId id : parameters.ids()) {
      if (parameters[id].learns()) last_first[layout.offsets.at(id)] = id;
    }
    for (const auto& [offset, id] : last_first) {
      if (buckets_.empty() || buckets_.back().size() >= processes_.bucket_size)
        buckets_.push_back({.end = buckets_.empty() ? layout.learning : buckets_.back().begin});
      buckets_.back().begin = offset;
      ++buckets_.back().parameters;
      bucket_of_[id] = buckets_.size() - 1;
    }
  }

  /// For normalisers, which the next launch needs.
  void sum_now(Schedule<Backend>& s, Real* values, Index count) const {
    start_sum(s, values, count);
    call_transport(s, &Transport::finish_sums);
  }

  void take_gradients(Schedule<Backend>& s, std::span<const ParameterId> ready) {
    for (const ParameterId id : ready) {
      Bucket& bucket = buckets_[bucket_of_.at(id)];
      if (++bucket.ready == bucket.parameters) send(s, bucket);
    }
    call_transport(s, &Transport::advance_sums);
  }

  /// Also sends the buckets that hold a parameter which no gradient reached, and starts afresh for the next lowering.
  void await_gradients(Schedule<Backend>& s) {
    for (Bucket& bucket : buckets_) {
      if (std::exchange(bucket.ready, 0) < bucket.parameters) send(s, bucket);
    }
    call_transport(s, &Transport::finish_sums);
  }

 private:
  static constexpr bool on_host = std::derived_from<Backend, cpu::HostDevice>;

  /// A part of the flat buffer of gradients.
  struct Bucket {
    Index begin = 0, end = 0;
    int parameters = 0, ready = 0;

    Index size() const { return end - begin; }
  };

  void send(Schedule<Backend>& s, const Bucket& bucket) const {
    start_sum(s, s.all_parameter_gradients() + bucket.begin, bucket.size());
  }

  void start_sum(Schedule<Backend>& s, Real* values, Index count) const {
    s.communicate();
    if constexpr (!on_host) {
      s.launch(cuda::StreamCall{[=, sum = processes_.sum_on_gpu](void* stream) { sum(values, count, stream); }});
    } else if constexpr (std::is_same_v<Real, float>) {
      s.launch(HostCall{[=, transport = processes_.transport] { transport->start_sum(std::span(values, count)); }});
    }
  }

  /// A GPU's sums need no tending: its stream orders them.
  void call_transport(Schedule<Backend>& s, void (Transport::*method)()) const {
    if constexpr (on_host) s.launch(HostCall{std::bind_front(method, processes_.transport)});
  }

  Processes processes_;
  std::vector<Bucket> buckets_;
  std::map<ParameterId, std::size_t> bucket_of_;
};

/// Call this before recording any loss, and give what it returns to optimize(). For one process it does nothing.
template <class G, class Backend = typename G::Backend>
std::function<void(Schedule<Backend>&)> share_among(G& graph, const Processes& processes) {
  if (!processes.transport) return {};
  using Sums = DataParallel<Backend>;
  const auto sums = std::make_shared<Sums>(graph.parameters(), processes);
  graph.across_processes = std::bind_front(&Sums::sum_now, sums);
  graph.on_gradients_ready(std::bind_front(&Sums::take_gradients, sums));
  return std::bind_front(&Sums::await_gradients, sums);
}

}  // namespace pomona
