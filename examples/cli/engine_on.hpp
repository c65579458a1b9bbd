// The one implementation of Engine.
#pragma once

#include "engine.hpp"
#include "pomona/train/train.hpp"
#include "run_benchmark.hpp"

namespace cli {

template <class Backend>
class EngineOn final : public Engine {
 public:
  std::string device_name() const override { return Backend(backend_).name(); }

  void train(AnyNet& net, const pomona::Dataset& dataset, const pomona::Recipe& recipe,
             const pomona::StepCallback& on_step) const override {
    std::visit([&](auto& model) { pomona::train(model, dataset, backend_, recipe, on_step); }, net);
  }

  AnyDetector detector(AnyNet net) const override {
    return std::visit(
        [&]<class Net>(Net& model) -> AnyDetector {
          auto shared = std::make_shared<pomona::Detector<Net, Backend>>(std::move(model), backend_);
          return {[shared](const pomona::Image& photo) { return shared->candidates(photo); }};
        },
        net);
  }

  BenchmarkResult benchmark(AnyNet net, const Workload& workload) const override {
    return std::visit([&](auto& model) { return run_benchmark(model, backend_, workload); }, net);
  }

 private:
  Backend backend_;
};

}  // namespace cli
