#include "pomona/cuda/definitions.hpp"
#include "pomona/math/optimizers.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::ClipFactor<float>);
POMONA_CUDA_KERNEL(math::SgdUpdate<float>);
POMONA_CUDA_KERNEL(math::AdamUpdate<float>);

}  // namespace pomona
