// The library's work on one back end, behind virtual calls, so that the device can be chosen at run time and each back
// end is compiled once.
#pragma once

#include <memory>

#include "benchmark.hpp"
#include "models.hpp"
#include "pomona/data/dataset.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/train/recipe.hpp"
#include "pomona/train/run_options.hpp"

namespace pomona {
class Calibration;
}

namespace cli {

class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::string device_name() const = 0;
  virtual void train(DetectorNet& net, const pomona::Dataset& dataset, const pomona::Recipe& recipe,
                     const pomona::RunOptions& options) const = 0;
  virtual void train(SegmenterNet& net, const pomona::MaskDataset& dataset, const pomona::Recipe& recipe,
                     const pomona::RunOptions& options) const = 0;
  virtual pomona::Detector detector(DetectorNet net) const = 0;
  virtual pomona::Segmenter segmenter(SegmenterNet net) const = 0;
  virtual BenchmarkResult benchmark(DetectorNet net, const Workload& workload) const = 0;
  virtual BenchmarkResult benchmark(SegmenterNet net, const Workload& workload) const = 0;
};

/// `precision` is fp32, bf16 or int8. If it is empty, an int8 model runs in int8 and any other in fp32.
std::unique_ptr<Engine> cpu_engine(const std::string& precision);
std::unique_ptr<Engine> cpu_fp32_engine();
/// What it predicts adds to `calibration`, if there is one.
std::unique_ptr<Engine> cpu_bf16_engine(pomona::Calibration* calibration = nullptr);

// A build without CUDA has versions of these that say so.
bool cuda_available();
std::unique_ptr<Engine> cuda_engine(bool in_fp32);

}  // namespace cli
