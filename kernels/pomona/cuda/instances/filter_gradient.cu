#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::FilterGradient<Bf16, float>);
POMONA_CUDA_KERNEL(cuda::Planned<math::FilterGradient<Bf16, float>>);

}  // namespace pomona
