#include "pomona/cuda/definitions.hpp"
#include "pomona/math/conv_gradients.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::EpilogueGradient<Bf16, float, Bf16>);
POMONA_CUDA_KERNEL(math::EpilogueGradient<Bf16, float, float>);
POMONA_CUDA_KERNEL(math::EpilogueGradient<float, float, float>);
POMONA_CUDA_KERNEL(math::FinishFilterGradient<float>);
POMONA_CUDA_KERNEL(math::FoldedNormGradients<float>);
POMONA_CUDA_KERNEL(math::Many<math::FoldedNormGradients<float>>);
POMONA_CUDA_KERNEL(math::TotalChannels<float>);
POMONA_CUDA_KERNEL(math::Many<math::TotalChannels<float>>);
POMONA_CUDA_KERNEL(math::TotalSplits<float>);
POMONA_CUDA_KERNEL(math::Many<math::TotalSplits<float>>);
POMONA_CUDA_KERNEL(cuda::PackPiece<float>);
POMONA_CUDA_KERNEL(math::Many<cuda::PackPiece<float>>);

}  // namespace pomona
