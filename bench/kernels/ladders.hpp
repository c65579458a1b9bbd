// The rungs of examples/ladders as contenders. They are given the values that a plan is, so the same checker serves.
#pragma once

#include "kernels/machine.hpp"
#include "pomona/cuda/backend.hpp"

namespace bench {

std::vector<Contender> rungs_on(const Cuda& device);

}  // namespace bench
