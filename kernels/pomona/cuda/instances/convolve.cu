#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::PackFilter<Bf16, float>);
POMONA_CUDA_KERNEL(math::Convolve<Bf16, float>);
POMONA_CUDA_KERNEL(math::Convolve<Bf16, float, float>);
POMONA_CUDA_KERNEL(cuda::Planned<math::Convolve<Bf16, float>>);
POMONA_CUDA_KERNEL(cuda::Planned<math::Convolve<Bf16, float, float>>);

}  // namespace pomona
