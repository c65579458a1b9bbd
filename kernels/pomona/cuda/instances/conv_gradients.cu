#include "pomona/cuda/definitions.hpp"
#include "pomona/math/conv_gradients.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::EpilogueGradient<Bf16, float, Bf16>);
POMONA_CUDA_KERNEL(math::EpilogueGradient<Bf16, float, float>);
POMONA_CUDA_KERNEL(math::EpilogueGradient<float, float, float>);
POMONA_CUDA_KERNEL(math::FinishFilterGradient<float>);
POMONA_CUDA_KERNEL(math::FinishBiasGradient<float>);

}  // namespace pomona
