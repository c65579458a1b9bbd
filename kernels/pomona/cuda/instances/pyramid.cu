#include "pomona/cuda/definitions.hpp"
#include "pomona/math/pyramid.hpp"
#include "pomona/math/roi_align.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::Nearest<Bf16>);
POMONA_CUDA_KERNEL(math::Nearest<float>);
POMONA_CUDA_KERNEL(math::NearestGradient<Bf16>);
POMONA_CUDA_KERNEL(math::NearestGradient<float>);
POMONA_CUDA_KERNEL(math::StackLevels<Bf16>);
POMONA_CUDA_KERNEL(math::StackLevels<float>);
POMONA_CUDA_KERNEL(math::RoiAlign<Bf16, float>);
POMONA_CUDA_KERNEL(math::RoiAlign<float, float>);
POMONA_CUDA_KERNEL(math::RoiAlignGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::RoiAlignGradient<float, float>);
POMONA_CUDA_KERNEL(math::ScaleLevels<float>);
POMONA_CUDA_KERNEL(math::LevelScaleGradients<float>);
POMONA_CUDA_KERNEL(math::WeighRoiCells<float>);
POMONA_CUDA_KERNEL(math::MarkRoiLines<float>);

}  // namespace pomona
