// The one implementation of Engine.
#pragma once

#include "engine.hpp"
#include "pomona/train/train_detector.hpp"
#include "pomona/train/train_segmenter.hpp"
#include "run_benchmark.hpp"

namespace cli {

template <class Backend>
class EngineOn final : public Engine {
 public:
  explicit EngineOn(Backend backend = {}) : backend_(std::move(backend)) {}

  std::string device_name() const override { return backend_.name(); }

  void train(DetectorNet& net, const pomona::Dataset& dataset, const pomona::Recipe& recipe,
             const pomona::RunOptions& options) const override {
    pomona::train(net, dataset, backend_, recipe, options);
  }

  pomona::Detector detector(DetectorNet net) const override { return {std::move(net), backend_}; }

  BenchmarkResult benchmark(DetectorNet net, const Workload& workload) const override {
    return run_benchmark(net, backend_, workload);
  }

  void train(SegmenterNet& net, const pomona::MaskDataset& dataset, const pomona::Recipe& recipe,
             const pomona::RunOptions& options) const override {
    pomona::train(net, dataset, backend_, recipe, options);
  }

  pomona::Segmenter segmenter(SegmenterNet net) const override { return {std::move(net), backend_}; }

  BenchmarkResult benchmark(SegmenterNet net, const Workload& workload) const override {
    return run_benchmark(net, backend_, workload);
  }

 private:
  Backend backend_;
};

}  // namespace cli
