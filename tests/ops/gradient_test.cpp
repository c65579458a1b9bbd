// Every op's backward pass against central differences of its forward pass, on the plain back end in double.
#include <numeric>

#include "support/op_evaluation.hpp"

namespace pomona::test {
namespace {

TEST_CASE("every op's gradients are the slopes of its outputs") {
  const std::vector<std::string> names = op_case_names();
  for (std::size_t index = 0; index < names.size(); ++index) {
    const Evaluation evaluation = plain_in_double(index, {.coarse = false});
    REQUIRE(!evaluation.gradients.empty());
    for (const auto& entry : evaluation.gradients) {
      const auto& [name, gradient] = entry;
      INFO(names[index], ": ", entry.first);
      constexpr double step = 1e-7;
      const double ahead = plain_in_double(index, {.coarse = false, .moved = name, .step = step}).objective;
      const double behind = plain_in_double(index, {.coarse = false, .moved = name, .step = -step}).objective;
      const std::vector<double> along = direction(name, gradient.size());
      const double slope = std::inner_product(gradient.begin(), gradient.end(), along.begin(), 0.0);
      CHECK(length(gradient) > 0);
      CHECK(std::abs((ahead - behind) / (2 * step) - slope) <= 1e-5 * length(gradient));
    }
  }
}

TEST_CASE("fusion changes no output and no gradient") {
  const std::vector<std::string> names = op_case_names();
  for (std::size_t index = 0; index < names.size(); ++index) {
    INFO(names[index]);
    check_same(plain_in_double(index, {PlanStyle::fast, false}),
               plain_in_double(index, {PlanStyle::inspectable, false}), 1e-12);
  }
}

}  // namespace
}  // namespace pomona::test
