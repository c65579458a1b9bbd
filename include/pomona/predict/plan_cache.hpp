// A model on a device for prediction, with one plan for each shape of batch that has come up.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "pomona/cpu/threads.hpp"
#include "pomona/predict/network_input.hpp"

namespace pomona {

struct PredictOptions {
  /// For a CPU back end. 0 leaves it to OpenMP, which reads OMP_NUM_THREADS or else takes every core.
  int threads = 0;
};

/// `Record{}(net, photos)` records the outputs that are wanted.
template <class Net, class Backend, class Record>
class PlanCache {
  using G = InferenceGraph<Backend>;

 public:
  struct Entry {
    Photos<G> photos;
    std::invoke_result_t<Record, const Net&, const Photos<G>&> outputs;
    Plan<G> plan;

    Entry(const Net& net, const PaddedPhotos& batch, Runtime<Backend>& runtime)
        : Entry(G(net.parameters), net, batch, runtime) {}
    Entry(G graph, const Net& net, const PaddedPhotos& batch, Runtime<Backend>& runtime)
        : photos(graph, batch.count(), batch.padded), outputs(Record{}(net, photos)), plan(std::move(graph), runtime) {}
  };

  PlanCache(Net net, Backend backend, PredictOptions options)
      : options_(options),
        net_(std::make_unique<Net>(std::move(net))),
        runtime_(std::make_unique<Runtime<Backend>>(net_->parameters, std::move(backend), Mode::inference)) {
    require(options.threads >= 0 && options.threads <= most_threads, "a predictor takes from 1 to ", most_threads,
            " threads, or 0 for the default, not ", options.threads);
    net_->settings.validate(net_->class_count());
    for (Parameter& parameter : net_->parameters) parameter.values = std::vector<float>();
  }

  const auto& settings() const { return net_->settings; }

  /// The outputs can be read from the entry's plan until the next run.
  Entry& run(const PaddedPhotos& batch) {
    if constexpr (std::derived_from<Backend, cpu::HostDevice>) {
      const cpu::ThreadCount threads(options_.threads);
      return run_planned(batch);
    } else {
      return run_planned(batch);
    }
  }

 private:
  /// So that memory does not grow with a stream of odd sizes.
  static constexpr std::size_t most_entries = 64;
  static constexpr int most_threads = 1024;

  Entry& run_planned(const PaddedPhotos& batch) {
    const std::array key{batch.count(), batch.padded.height, batch.padded.width};
    if (!entries_.contains(key) && entries_.size() == most_entries) entries_.clear();
    Entry& entry = entries_.try_emplace(key, *net_, batch, *runtime_).first->second;
    batch.write(entry.plan, entry.photos);
    entry.plan.run();
    return entry;
  }

  PredictOptions options_;
  // On the heap because plans point at them, and a cache may be moved.
  std::unique_ptr<Net> net_;
  std::unique_ptr<Runtime<Backend>> runtime_;
  std::map<std::array<int, 3>, Entry> entries_;
};

}  // namespace pomona
