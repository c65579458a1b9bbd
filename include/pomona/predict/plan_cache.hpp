// A model on a device for prediction, with one plan for each shape of batch that has come up.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "pomona/cpu/threads.hpp"
#include "pomona/predict/network_input.hpp"

namespace pomona {

struct PredictOptions {
  /// For a CPU back end. 0 leaves it to OpenMP, which reads OMP_NUM_THREADS or else takes every core.
  int threads = 0;
};

/// `Record{}(net, photos)` records the outputs that are wanted. Threads that share a cache take turns.
template <class Net, class Backend, class Record>
class PlanCache {
 public:
  PlanCache(Net net, Backend backend, PredictOptions options)
      : options_(options), net_(std::move(net)), runtime_(net_.parameters, std::move(backend), Mode::inference) {
    require(options.threads >= 0 && options.threads <= most_threads, "a predictor takes from 1 to ", most_threads,
            " threads, or 0 for the default, not ", options.threads);
    net_.settings.validate(net_.class_count());
    for (Parameter& parameter : net_.parameters) parameter.values = std::vector<float>();
  }

  /// Ends with `read(plan, outputs)`.
  void run(const PaddedPhotos& batch, const auto& read) {
    const std::scoped_lock turn(mutex_);
    if constexpr (std::derived_from<Backend, cpu::HostDevice>) {
      const cpu::ThreadCount threads(options_.threads);
      run_planned(batch, read);
    } else {
      run_planned(batch, read);
    }
  }

 private:
  using G = InferenceGraph<Backend>;

  /// So that memory does not grow with a stream of odd sizes.
  static constexpr std::size_t most_entries = 64;
  static constexpr int most_threads = 1024;

  struct Entry {
    Photos<G> photos;
    std::invoke_result_t<Record, const Net&, const Photos<G>&> outputs;
    Plan<G> plan;

    Entry(const Net& net, const PaddedPhotos& batch, Runtime<Backend>& runtime)
        : Entry(G(net.parameters), net, batch, runtime) {}
    Entry(G graph, const Net& net, const PaddedPhotos& batch, Runtime<Backend>& runtime)
        : photos(graph, batch.count(), batch.padded), outputs(Record{}(net, photos)), plan(std::move(graph), runtime) {}
  };

  void run_planned(const PaddedPhotos& batch, const auto& read) {
    const std::array key{batch.count(), batch.padded.height, batch.padded.width};
    if (!entries_.contains(key) && entries_.size() == most_entries) entries_.clear();
    Entry& entry = entries_.try_emplace(key, net_, batch, runtime_).first->second;
    batch.write(entry.plan, entry.photos);
    entry.plan.run();
    read(entry.plan, entry.outputs);
  }

  std::mutex mutex_;
  PredictOptions options_;
  Net net_;
  Runtime<Backend> runtime_;
  std::map<std::array<int, 3>, Entry> entries_;
};

}  // namespace pomona
