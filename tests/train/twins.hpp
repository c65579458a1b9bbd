// Partners for a process that has none.
#pragma once

#include <doctest/doctest.h>

#include "pomona/train/processes.hpp"

namespace pomona::test {

/// As if `count` processes always had the same values. It serves GPUs, whose sums do not go through it.
struct Twins final : Transport {
  int count;

  explicit Twins(int processes) : count(processes) {}

  std::vector<std::string> gather(const std::string& bytes) override {
    return {static_cast<std::size_t>(count), bytes};
  }
  void start_sum(std::span<float> /*values*/) override { FAIL("a GPU's sum went to the host"); }
  void advance_sums() override {}
  void finish_sums() override {}
};

}  // namespace pomona::test
