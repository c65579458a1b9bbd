// Every kernel that does several layers at once.
#pragma once

#include "pomona/cuda/fused/enlarged_layer.hpp"
#include "pomona/cuda/fused/excite_and_project.hpp"
#include "pomona/cuda/fused/expand_and_filter.hpp"
#include "pomona/cuda/fused/joined_attention.hpp"

namespace pomona::cuda {
using fused::enqueue;
}  // namespace pomona::cuda
