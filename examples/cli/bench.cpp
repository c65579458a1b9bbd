// `bench`.
#include "bench.hpp"
#include "model_choice.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

Outcome bench(const BenchArguments& arguments, const Engine& engine) {
  const bool segments = is_segmenter(arguments.model);
  Workload workload = arguments.workload;
  workload.size = arguments.size.empty() ? (segments ? Extent{480, 640} : Extent{800, 800})
                                         : Extent{arguments.size.front(), arguments.size.back()};
  if (!workload.plan_only) announce(engine);
  const BenchmarkResult result =
      segments ? engine.benchmark(make_segmenter(arguments.model, arguments.classes.value_or(3)), workload)
               : engine.benchmark(make_detector(arguments.model, arguments.classes.value_or(1)), workload);
  const double mib = static_cast<double>(result.footprint.bytes) / (1 << 20);
  const double gflop = 2e-9 * static_cast<double>(result.footprint.multiply_adds);

  Outcome outcome{{{"model", arguments.model},
                   {"batch", workload.batch},
                   {"height", workload.size.height},
                   {"width", workload.size.width},
                   {"launches", result.footprint.launches},
                   {"peak_mib", mib},
                   {"gflop", gflop}}};
  if (workload.layers) outcome.summary = "       ms     floor  layer\n";
  for (const auto& [name, ms, floor_ms] : result.layers) {
    outcome.figures["layers"].push_back({{"name", name}, {"ms", ms}, {"floor_ms", floor_ms}});
    outcome.summary += text(std::setw(9), decimals(ms, 3), std::setw(10), decimals(floor_ms, 3), "  ", name, '\n');
  }
  outcome.summary += text(arguments.model, workload.training ? " train, " : " infer, ", workload.batch, " x ",
                          workload.size.height, 'x', workload.size.width, ": ");
  if (!workload.plan_only) {
    outcome.figures["device"] = engine.device_name();
    outcome.figures["median_ms"] = result.median_ms;
    outcome.summary +=
        text(decimals(result.median_ms, 2), " ms, ", decimals(1e3 * gflop / result.median_ms, 0), " GFLOP/s, ");
  }
  outcome.summary += text(result.footprint.launches, " launches, ", decimals(mib, 0), " MiB\n");
  return outcome;
}

}  // namespace cli
