#include "pomona/cuda/definitions.hpp"
#include "pomona/math/norm.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::SumMoments<Bf16, float>);
POMONA_CUDA_KERNEL(math::SumMoments<float, float>);
POMONA_CUDA_KERNEL(math::Normalize<Bf16, float>);
POMONA_CUDA_KERNEL(math::Normalize<float, float>);
POMONA_CUDA_KERNEL(math::SumNormGradients<Bf16, float>);
POMONA_CUDA_KERNEL(math::SumNormGradients<float, float>);
POMONA_CUDA_KERNEL(math::NormInputGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::NormInputGradient<float, float>);
POMONA_CUDA_KERNEL(math::TablesFromStoredStatistics<float>);
POMONA_CUDA_KERNEL(math::TablesFromMoments<float>);
POMONA_CUDA_KERNEL(math::NormWeightGradients<float>);
POMONA_CUDA_KERNEL(math::StatisticsGradients<float>);

}  // namespace pomona
