#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::PackFilter<float, float>);
POMONA_CUDA_KERNEL(math::Convolve<float, float>);
POMONA_CUDA_KERNEL(math::FilterGradient<float, float>);

}  // namespace pomona
