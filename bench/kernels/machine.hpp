// A processor, and the contenders that are timed on it.
#pragma once

#include <functional>
#include <memory>

#include "kernels/problem.hpp"
#include "kernels/values.hpp"

namespace bench {

/// A problem made ready, in memory of its own.
struct Instance {
  /// It can be repeated and captured.
  std::function<void()> launch;
  std::function<Results()> results;
};

template <class Ready>
Instance instance_of(const auto&... arguments) {
  const auto ready = std::make_shared<Ready>(arguments...);
  return {[=] { ready->launch(); }, [=] { return ready->results(); }};
}

struct Contender {
  std::string name;
  std::function<Instance(const Problem&)> set_up;
  std::function<bool(const Problem&)> covers = [](const Problem& /*problem*/) { return true; };
};

struct Machine {
  std::string name;
  /// The peers, and then pomona. The first sets the ceiling for arithmetic.
  std::vector<Contender> contenders;
  /// Those of the kernel ladders, each from the bottom up. They do only forward passes.
  std::vector<Contender> rungs;
  /// Whose results they must match, within a relative L2 error.
  Contender checker;
  double tolerance;

  int activation_bytes;
  std::vector<int> default_batches;
  /// How many launches are timed together.
  int launches;
  /// Each call of the result does `work`, and gives the seconds.
  std::function<std::function<double()>(const std::function<void()>& work)> stopwatch;

  /// For the ceilings: a matrix product, and work that copies so many bytes.
  Problem large_product;
  std::function<std::function<void()>(std::size_t bytes)> copy;
};

/// For results in bf16, against a checker in fp32.
inline constexpr double bf16_tolerance = 1e-2;

inline Problem matrix_product(int rows, int side) { return {{Family::conv, "product", {1, rows}, side, side}, 1, {}}; }

Contender plain_loops();
Contender pomona_on_cpu();
Machine cpu_machine();

// Only in a build with CUDA.
bool gpu_available();
Machine gpu_machine();

}  // namespace bench
