#include "pomona/cuda/definitions.hpp"
#include "pomona/math/channel_gate.hpp"
#include "pomona/math/pooling.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::MaxPool<Bf16>);
POMONA_CUDA_KERNEL(math::MaxPool<float>);
POMONA_CUDA_KERNEL(math::MeanPool<Bf16, float>);
POMONA_CUDA_KERNEL(math::MeanPool<float, float>);
POMONA_CUDA_KERNEL(math::PoolGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::PoolGradient<float, float>);
POMONA_CUDA_KERNEL(math::SumProducts<float, float>);
POMONA_CUDA_KERNEL(math::GlobalMeanGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::GlobalMeanGradient<float, float>);
POMONA_CUDA_KERNEL(math::GateChannels<Bf16>);
POMONA_CUDA_KERNEL(math::GateChannels<float>);
POMONA_CUDA_KERNEL(math::InTurn<math::SumProducts<Bf16, float>, math::TotalPlanes<Bf16, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::SumProducts<float, float>, math::TotalPlanes<float, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::GateChannelsGradient<Bf16, float>, math::TotalPlanes<Bf16, float>>);
POMONA_CUDA_KERNEL(math::InTurn<math::GateChannelsGradient<float, float>, math::TotalPlanes<float, float>>);

}  // namespace pomona
