#include "pomona/cuda/definitions.hpp"
#include "pomona/math/depthwise.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 3, 1, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 3, 1, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<Bf16, float, 3, 1>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 3, 2, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 3, 2, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<Bf16, float, 3, 2>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 5, 1, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 5, 1, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<Bf16, float, 5, 1>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 5, 2, math::ConvPass::forward>);
POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 5, 2, math::ConvPass::input_gradient>);
POMONA_CUDA_KERNEL(math::SumDepthwiseFilterGradient<Bf16, float, 5, 2>);
POMONA_CUDA_KERNEL(math::PackDepthwiseFilter<float>);
POMONA_CUDA_KERNEL(math::Many<math::PackDepthwiseFilter<float>>);

}  // namespace pomona
