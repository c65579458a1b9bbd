#include "pomona/cuda/definitions.hpp"
#include "pomona/math/optimizers.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::SumSquares<float>);
POMONA_CUDA_KERNEL(math::JudgeStep<float>);
POMONA_CUDA_KERNEL(math::Update<float, math::Sgd<float>>);
POMONA_CUDA_KERNEL(math::Update<float, math::Adam<float>>);

}  // namespace pomona
