#include <doctest/doctest.h>

#include "cuda/device.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

TEST_CASE("CUDA traversals match the reference" * needs_device()) {
  in_each_thread_order([] { check_traversals(Cuda{}); });
  check_traversals(BasicCuda<float>{});
}

TEST_CASE("CUDA selection matches the reference" * needs_device()) {
  in_each_thread_order([] { check_selection(Cuda{}); });
}

}  // namespace
}  // namespace pomona::test
