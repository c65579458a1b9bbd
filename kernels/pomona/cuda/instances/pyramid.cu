#include "pomona/cuda/definitions.hpp"
#include "pomona/math/pyramid.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::UpsampleAdd<Bf16>);
POMONA_CUDA_KERNEL(math::UpsampleAdd<float>);
POMONA_CUDA_KERNEL(math::UpsampleGradient<Bf16>);
POMONA_CUDA_KERNEL(math::UpsampleGradient<float>);
POMONA_CUDA_KERNEL(math::StackLevels<Bf16>);
POMONA_CUDA_KERNEL(math::StackLevels<float>);
POMONA_CUDA_KERNEL(math::ScaleLevels<float>);
POMONA_CUDA_KERNEL(math::LevelScaleGradients<float>);

}  // namespace pomona
