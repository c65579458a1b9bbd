#include "pomona/cuda/definitions.hpp"
#include "pomona/math/attention.hpp"
#include "pomona/math/channel_totals.hpp"
#include "pomona/math/l2_norm.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::ChannelGates<Bf16, float>);
POMONA_CUDA_KERNEL(math::ChannelGates<float, float>);
POMONA_CUDA_KERNEL(math::SpatialGates<Bf16, float>);
POMONA_CUDA_KERNEL(math::SpatialGates<float, float>);
POMONA_CUDA_KERNEL(math::ApplyGates<Bf16, float>);
POMONA_CUDA_KERNEL(math::ApplyGates<float, float>);
POMONA_CUDA_KERNEL(math::SpatialLogitGradients<Bf16, float>);
POMONA_CUDA_KERNEL(math::SpatialLogitGradients<float, float>);
POMONA_CUDA_KERNEL(math::GatesGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::GatesGradient<float, float>);
POMONA_CUDA_KERNEL(math::ChannelLogitGradients<Bf16, float>);
POMONA_CUDA_KERNEL(math::ChannelLogitGradients<float, float>);
POMONA_CUDA_KERNEL(math::InverseLengths<Bf16, float>);
POMONA_CUDA_KERNEL(math::InverseLengths<float, float>);
POMONA_CUDA_KERNEL(math::L2Normalize<Bf16, float>);
POMONA_CUDA_KERNEL(math::L2Normalize<float, float>);
POMONA_CUDA_KERNEL(math::RadialGradients<Bf16, float>);
POMONA_CUDA_KERNEL(math::RadialGradients<float, float>);
POMONA_CUDA_KERNEL(math::L2NormalizeGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::L2NormalizeGradient<float, float>);
POMONA_CUDA_KERNEL(math::TotalChannels<float>);

}  // namespace pomona
