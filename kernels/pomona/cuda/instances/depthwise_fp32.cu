#include "pomona/cuda/definitions.hpp"
#include "pomona/math/depthwise.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 3, 1, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 3, 1, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<float, float, 3, 1>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 3, 2, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 3, 2, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<float, float, 3, 2>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 5, 1, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 5, 1, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<float, float, 5, 1>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 5, 2, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<float, float, 5, 2, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<float, float, 5, 2>);

}  // namespace pomona
