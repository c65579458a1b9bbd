// Idea: load first. A thread takes a patch of several rows, starts every load of its window with no branch between
// them, and only then computes, from registers.
// Limit: the bandwidth of memory, which no kernel can avoid.
//
// Read DepthwisePatch::for_each_tap in pomona/cuda/fused/depthwise.hpp.
#pragma once

#include "ladders/depthwise/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::depthwise {

inline void shipped(Workbench& gpu, const Depthwise& job) {
  math::with_depthwise_window(job.geometry, [&]<int size, int stride>() { gpu.launch(job.kernel<size, stride>()); });
}

}  // namespace ladders::depthwise
