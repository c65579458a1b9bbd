#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::PackStemFilter<math::ResNetStem>);
POMONA_CUDA_KERNEL(math::PackStemFilter<math::MobileNetStem>);
POMONA_CUDA_KERNEL(math::PackStemFilter<math::HrNetStem>);
POMONA_CUDA_KERNEL(math::Stem<math::ResNetStem>);
POMONA_CUDA_KERNEL(math::Stem<math::MobileNetStem>);
POMONA_CUDA_KERNEL(math::Stem<math::HrNetStem>);

}  // namespace pomona
