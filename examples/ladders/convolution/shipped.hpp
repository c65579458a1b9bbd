// Idea: fit the tile to the layer and the GPU. A cost model picks one of up to 128x128, or of 256x128 on Hopper, where
// the copy engine fills the ring and four warps multiply as one. A sum is split if there are too few tiles to go round.
// Limit: the tensor cores for a large 3x3 layer, and memory for a 1x1.
//
// Read pomona/cuda/conv/tile_product.hpp, which is the rung below grown up, and then pomona/cuda/hopper/pipeline.hpp.
#pragma once

#include "ladders/convolution/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::convolution {

inline void shipped(Workbench& gpu, const Convolution& job) {
  const math::ConvGather gather{job.geometry, math::ConvPass::forward};
  math::Convolve<Bf16, float> kernel{gather, job.input, job.filter, nullptr, nullptr, Activation::none, job.output};
  if (const math::ConvWorkspace room = Cuda::convolution_workspace(gather); room.partials > 0) {
    kernel.extras.partials = gpu.blank<float>(room.partials);
    kernel.extras.arrivals = gpu.put(std::vector<int>(room.arrivals));
  }
  gpu.launch(kernel);
}

}  // namespace ladders::convolution
