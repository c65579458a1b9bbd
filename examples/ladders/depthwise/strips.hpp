// Idea: a thread takes a strip of four pixels, whose windows overlap. At 3x3 it loads 18 inputs where four threads
// loaded 36. The window's size becomes a template argument, so that the loops unroll and the sums stay in registers.
// Limit: latency. Each load stands behind its own bounds check, and is used at once, so a thread has few in flight.
//
// Read math::DepthwiseConvolve in pomona/math/depthwise.hpp. It is what the CPU runs, and here it is in a GPU's loop.
#pragma once

#include "ladders/depthwise/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::depthwise {

inline void strips(Workbench& gpu, const Depthwise& job) {
  math::with_depthwise_window(job.geometry, [&]<int size, int stride>() {
    using Loop = cuda::EachPixel<decltype(job.kernel<size, stride>()), /*lanes=*/4>;
    const Loop loop = Loop::over(job.kernel<size, stride>());
    gpu.launch(one_block_each(loop.blocks, cuda::Alone<Loop>{loop}));
  });
}

}  // namespace ladders::depthwise
