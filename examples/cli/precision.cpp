// The CPU's engine: it hands each model to the back end of its precision.
#include "engine.hpp"
#include "pomona/graph/input_ranges.hpp"

namespace cli {
namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(std::string precision) : precision_(std::move(precision)) {}

  std::string device_name() const override { return fp32_->device_name(); }

  void train(DetectorNet& net, const Dataset& dataset, const Recipe& recipe, const RunOptions& options) const override {
    engine_for(net.parameters).train(net, dataset, recipe, options);
  }
  void train(SegmenterNet& net, const MaskDataset& dataset, const Recipe& recipe,
             const RunOptions& options) const override {
    engine_for(net.parameters).train(net, dataset, recipe, options);
  }

  Detector detector(DetectorNet net) const override {
    const Engine& engine = engine_for(net.parameters);
    return engine.detector(std::move(net));
  }
  Segmenter segmenter(SegmenterNet net) const override {
    const Engine& engine = engine_for(net.parameters);
    return engine.segmenter(std::move(net));
  }

  BenchmarkResult benchmark(DetectorNet net, const Workload& workload) const override {
    return time(std::move(net), workload);
  }
  BenchmarkResult benchmark(SegmenterNet net, const Workload& workload) const override {
    return time(std::move(net), workload);
  }

 private:
  const Engine& engine_for(Parameters& parameters) const {
    if (precision_ == "bf16") drop_input_ranges(parameters);
    const bool quantized = is_quantized(parameters);
    require(precision_ != "int8" || quantized, "--precision int8 needs a model file from `pomona quantize`");
    return precision_ == "fp32" || (precision_.empty() && !quantized) ? *fp32_ : *bf16_;
  }

  BenchmarkResult time(auto net, const Workload& workload) const {
    if (precision_ == "int8") {
      require(!workload.training, "int8 is for inference only");
      // The time does not depend on the ranges.
      for (const Parameter& parameter : Parameters(net.parameters)) {
        if (parameter.dimensions.size() > 1) set_input_range(net.parameters, parameter.name, -1, 6);
      }
    }
    const Engine& engine = engine_for(net.parameters);
    return engine.benchmark(std::move(net), workload);
  }

  std::string precision_;
  std::unique_ptr<Engine> fp32_ = cpu_fp32_engine();
  std::unique_ptr<Engine> bf16_ = cpu_bf16_engine();
};

}  // namespace

std::unique_ptr<Engine> cpu_engine(const std::string& precision) { return std::make_unique<CpuEngine>(precision); }

}  // namespace cli
