// What `bench` asks for and gets.
#pragma once

#include <string>
#include <vector>

#include "pomona/graph/plan.hpp"

namespace cli {

struct Workload {
  bool training = false;
  int batch = 1;
  pomona::Extent size{800, 800};
  /// Trains all of a detector's layers with live statistics, instead of the paper's frozen ones.
  bool live_norm = false;
  bool plan_only = false;
  bool layers = false;
  /// 0 repeats for about two seconds, and at least five times.
  int repeats = 0;
};

struct LayerTime {
  std::string name;
  double ms;
  double floor_ms;
};

struct BenchmarkResult {
  pomona::Footprint footprint;
  double median_ms = 0;
  std::vector<LayerTime> layers;
};

}  // namespace cli
