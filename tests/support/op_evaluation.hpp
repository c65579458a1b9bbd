// Running the graphs of op_cases.hpp, and comparing the outcomes.
#pragma once

#include <doctest/doctest.h>

#include <map>
#include <string>
#include <vector>

#include "pomona/graph/plan.hpp"
#include "support/distance.hpp"

namespace pomona::test {

struct Trial {
  PlanStyle style = PlanStyle::fast;
  /// Rounds the random inputs to bf16, so that every back end gets the same ones. It also makes ties common.
  bool coarse = true;
  /// One input or parameter to move, along direction().
  std::string moved;
  double step = 0;
};

struct Evaluation {
  std::map<std::string, std::vector<double>> outputs, gradients;
  /// The number that the gradients are of: every output element times a random weight.
  double objective = 0;
};

inline std::vector<double> direction(const std::string& name, std::size_t count) {
  Random random = Random(1).fork(name);
  std::vector<double> values(count);
  for (double& value : values) value = random.uniform(-1, 1);
  return values;
}

// The plain back end's, compiled once in plain_ops.cpp.
std::vector<std::string> op_case_names();
Evaluation plain_in_double(std::size_t index, const Trial& trial);
Evaluation plain_in_bf16(std::size_t index, const Trial& trial);

inline void check_same(const Evaluation& actual, const Evaluation& expected, double tolerance) {
  for (const auto part : {&Evaluation::outputs, &Evaluation::gradients}) {
    REQUIRE(!(expected.*part).empty());
    for (const auto& entry : expected.*part) {
      INFO(std::string(part == &Evaluation::outputs ? "value of " : "gradient of "), entry.first);
      CHECK(relative_error((actual.*part).at(entry.first), entry.second) <= tolerance);
    }
  }
}

/// Every case, fused and not. `plain` gets the same style, since fusion moves where bf16 is rounded.
template <class Evaluate, class Plain>
void check_every_op(Evaluate evaluate, Plain plain, double tolerance) {
  const std::vector<std::string> names = op_case_names();
  for (std::size_t index = 0; index < names.size(); ++index) {
    for (const PlanStyle style : {PlanStyle::fast, PlanStyle::inspectable}) {
      INFO(names[index], std::string(style == PlanStyle::fast ? ", fused" : ", unfused"));
      check_same(evaluate(index, Trial{style}), plain(index, Trial{style}), tolerance);
    }
  }
}

}  // namespace pomona::test
