#include "pomona/cuda/definitions.hpp"
#include "pomona/math/pixels.hpp"
#include "pomona/math/pointwise.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::AddTo<Bf16>);
POMONA_CUDA_KERNEL(math::AddTo<float>);
POMONA_CUDA_KERNEL(math::Activate<Bf16>);
POMONA_CUDA_KERNEL(math::Activate<float>);
POMONA_CUDA_KERNEL(math::ActivateGradient<Bf16>);
POMONA_CUDA_KERNEL(math::ActivateGradient<float>);
POMONA_CUDA_KERNEL(math::NormalizePixels<Bf16, float>);
POMONA_CUDA_KERNEL(math::NormalizePixels<float, float>);
POMONA_CUDA_KERNEL(math::Fill<float>);

}  // namespace pomona
