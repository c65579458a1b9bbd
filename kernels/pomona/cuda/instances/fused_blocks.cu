#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::PackSlabs<Bf16, float>);
POMONA_CUDA_KERNEL(math::WholeBlock<Bf16, float>);
POMONA_CUDA_KERNEL(math::FilterAndSqueeze<Bf16, float>);
POMONA_CUDA_KERNEL(math::Excite<Bf16, float>);
POMONA_CUDA_KERNEL(math::GatedProjection<Bf16, float>);

}  // namespace pomona
