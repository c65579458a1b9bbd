#include "pomona/cuda/definitions.hpp"
#include "pomona/math/norm.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::Normalize<Bf16, float>);
POMONA_CUDA_KERNEL(math::Normalize<float, float>);
POMONA_CUDA_KERNEL(math::SumNormGradients<Bf16, float>);
POMONA_CUDA_KERNEL(math::SumNormGradients<float, float>);
POMONA_CUDA_KERNEL(math::NormInputGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::NormInputGradient<float, float>);
POMONA_CUDA_KERNEL(math::TablesFromStoredStatistics<float>);
POMONA_CUDA_KERNEL(math::Many<math::TablesFromStoredStatistics<float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::TablesFromMoments<float>, math::Normalize<Bf16, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::TablesFromMoments<float>, math::Normalize<float, float>>);
POMONA_CUDA_KERNEL(
    math::InTurn<math::SumMoments<Bf16, float>, math::TablesFromMoments<float>, math::Normalize<Bf16, float>>);
POMONA_CUDA_KERNEL(
    math::InTurn<math::SumMoments<float, float>, math::TablesFromMoments<float>, math::Normalize<float, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::SumNormGradients<Bf16, float>, math::StatisticsGradients<float>,
                                math::NormInputGradient<Bf16, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::SumNormGradients<float, float>, math::StatisticsGradients<float>,
                                math::NormInputGradient<float, float>>);

}  // namespace pomona
