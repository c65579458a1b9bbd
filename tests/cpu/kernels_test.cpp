// The tuned CPU back end against the plain one.
#include "pomona/cpu/backend.hpp"
#include "support/kernel_checks.hpp"
#include "support/op_cases.hpp"

namespace pomona::test {
namespace {

TEST_CASE("CPU convolution matches the reference") {
  check_convolutions(Cpu{});
  // Runs long enough to go a filter row at a time, several panels, and more pixels than one split or block.
  check_convolution(Cpu{}, conv_geometry(pyramid(1, {{11, 10}}, 90), 70, 3, 1), 5);
  check_convolution(Cpu{}, conv_geometry(pyramid(1, {{4, 5}}, 400), 7, 3, 1), 3);
  check_convolution(Cpu{}, conv_geometry(pyramid(2, {{33, 40}, {3, 3}}, 5), 13, 3, 1), 2);
}

TEST_CASE("every op on the CPU matches the plain back end") { check_every_op(evaluate_op<Cpu>, plain_in_double, 1e-5); }

}  // namespace
}  // namespace pomona::test
