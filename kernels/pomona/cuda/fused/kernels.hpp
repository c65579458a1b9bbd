// The kernels that do several layers at once, and the depthwise ones that are built from the same parts.
#pragma once

#include "pomona/cuda/fused/depthwise.hpp"
#include "pomona/cuda/fused/enlarged_layer.hpp"
#include "pomona/cuda/fused/excite_and_project.hpp"
#include "pomona/cuda/fused/expand_and_filter.hpp"
#include "pomona/cuda/fused/joined_attention.hpp"

namespace pomona::cuda {
using fused::enqueue;
}  // namespace pomona::cuda
