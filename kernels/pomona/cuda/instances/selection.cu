#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::TopK<float>);
POMONA_CUDA_KERNEL(math::Nms);

}  // namespace pomona
