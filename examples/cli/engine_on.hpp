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
  std::string device_name() const override { return backend_.name(); }

  void train(DetectorNet& net, const pomona::Dataset& dataset, const pomona::Recipe& recipe,
             const pomona::StepCallback& on_step) const override {
    std::visit([&](auto& model) { pomona::train(model, dataset, backend_, recipe, on_step); }, net);
  }

  AnyDetector detector(DetectorNet net) const override {
    return std::visit(
        [&]<class Net>(Net& model) -> AnyDetector {
          auto shared = std::make_shared<pomona::Detector<Net, Backend>>(std::move(model), backend_);
          return {[shared](const pomona::Image& photo) { return shared->candidates(photo); }};
        },
        net);
  }

  BenchmarkResult benchmark(DetectorNet net, const Workload& workload) const override {
    return std::visit([&](auto& model) { return run_benchmark(model, backend_, workload); }, net);
  }

  void train(SegmenterNet& net, const pomona::MaskDataset& dataset, const pomona::Recipe& recipe,
             const pomona::StepCallback& on_step) const override {
    pomona::train(net, dataset, backend_, recipe, on_step);
  }

  AnySegmenter segmenter(SegmenterNet net) const override {
    auto shared = std::make_shared<pomona::Segmenter<SegmenterNet, Backend>>(std::move(net), backend_);
    return [shared](const pomona::Image& photo) { return (*shared)(photo); };
  }

  BenchmarkResult benchmark(SegmenterNet net, const Workload& workload) const override {
    return run_benchmark(net, backend_, workload);
  }

 private:
  Backend backend_;
};

}  // namespace cli
