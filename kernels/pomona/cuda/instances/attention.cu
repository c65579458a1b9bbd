#include "pomona/cuda/definitions.hpp"
#include "pomona/math/attention.hpp"
#include "pomona/math/l2_norm.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::InverseLengths<Bf16, float>);
POMONA_CUDA_KERNEL(math::InverseLengths<float, float>);
POMONA_CUDA_KERNEL(math::L2Normalize<Bf16, float>);
POMONA_CUDA_KERNEL(math::L2Normalize<float, float>);
POMONA_CUDA_KERNEL(math::RadialGradients<Bf16, float>);
POMONA_CUDA_KERNEL(math::RadialGradients<float, float>);
POMONA_CUDA_KERNEL(math::L2NormalizeGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::L2NormalizeGradient<float, float>);
POMONA_CUDA_KERNEL(
    math::InTurn<math::ChannelGates<Bf16, float>, math::SpatialGates<Bf16, float>, math::ApplyGates<Bf16, float>>);
POMONA_CUDA_KERNEL(
    math::InTurn<math::ChannelGates<float, float>, math::SpatialGates<float, float>, math::ApplyGates<float, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::SpatialLogitGradients<Bf16, float>, math::GatesGradient<Bf16, float>,
                                math::ChannelLogitGradients<Bf16, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::SpatialLogitGradients<float, float>, math::GatesGradient<float, float>,
                                math::ChannelLogitGradients<float, float>>);

}  // namespace pomona
