#include "pomona/cpu/reference.hpp"
#include "support/op_cases.hpp"

namespace pomona::test {

std::vector<std::string> op_case_names() {
  std::vector<std::string> names;
  for (const auto& op_case : op_cases<TrainingGraph<Reference<double>>>()) names.push_back(op_case.name);
  return names;
}

Evaluation plain_in_double(std::size_t index, const Trial& trial) {
  return evaluate_op<Reference<double>>(index, trial);
}

Evaluation plain_in_bf16(std::size_t index, const Trial& trial) {
  return evaluate_op<Reference<float, Bf16>>(index, trial);
}

}  // namespace pomona::test
