#include "pomona/cuda/definitions.hpp"
#include "pomona/math/pixels.hpp"
#include "pomona/math/pointwise.hpp"
#include "pomona/math/softmax.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::AddTo<Bf16>);
POMONA_CUDA_KERNEL(math::AddTo<float>);
POMONA_CUDA_KERNEL(math::Scale<Bf16, float>);
POMONA_CUDA_KERNEL(math::Scale<float, float>);
POMONA_CUDA_KERNEL(math::Activate<Bf16>);
POMONA_CUDA_KERNEL(math::Activate<float>);
POMONA_CUDA_KERNEL(math::ActivateGradient<Bf16>);
POMONA_CUDA_KERNEL(math::ActivateGradient<float>);
POMONA_CUDA_KERNEL(math::NormalizePixels<Bf16, float>);
POMONA_CUDA_KERNEL(math::NormalizePixels<float, float>);
POMONA_CUDA_KERNEL(math::Softmax<float, Bf16>);
POMONA_CUDA_KERNEL(math::Softmax<float, float>);
POMONA_CUDA_KERNEL(math::SoftmaxSharedGradients<float, Bf16>);
POMONA_CUDA_KERNEL(math::SoftmaxSharedGradients<float, float>);
POMONA_CUDA_KERNEL(math::SoftmaxGradient<float, Bf16>);
POMONA_CUDA_KERNEL(math::SoftmaxGradient<float, float>);
POMONA_CUDA_KERNEL(math::Fill<float>);
POMONA_CUDA_KERNEL(math::LargestOfRows<float>);
POMONA_CUDA_KERNEL(math::LogSumExp<float>);

}  // namespace pomona
