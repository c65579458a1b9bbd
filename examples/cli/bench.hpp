// `bench`.
#pragma once

#include <optional>
#include "engine.hpp"
#include "outcome.hpp"

namespace cli {

struct BenchArguments {
  std::string model;
  std::optional<int> classes;
  /// Nothing, the side, or the height and width.
  std::vector<int> size;
  Workload workload;
};

Outcome bench(const BenchArguments& arguments, const Engine& engine);

}  // namespace cli
