// Every op on the CUDA back end against the plain one.
#include "cuda/device.hpp"
#include "support/op_cases.hpp"

namespace pomona::test {
namespace {

TEST_CASE("every op on CUDA in fp32 matches the plain back end" * needs_device()) {
  check_every_op(evaluate_op<BasicCuda<float>>, plain_in_double, 1e-5);
}

TEST_CASE("every op on CUDA in bf16 matches the plain back end, rounding at the same places" * needs_device()) {
  constexpr double one_rounding = 0x1p-8;
  check_every_op(evaluate_op<Cuda>, plain_in_bf16, one_rounding);
}

}  // namespace
}  // namespace pomona::test
