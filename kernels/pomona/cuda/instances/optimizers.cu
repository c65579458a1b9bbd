#include "pomona/cuda/definitions.hpp"
#include "pomona/cuda/stream_call.hpp"
#include "pomona/math/loss_normalizers.hpp"
#include "pomona/math/optimizers.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::SumSquares<float>);
POMONA_CUDA_KERNEL(math::JudgeStep<float>);
POMONA_CUDA_KERNEL(math::Update<float, math::Sgd<float>>);
POMONA_CUDA_KERNEL(math::Update<float, math::Adam<float>>);

// For training on several processes.
POMONA_CUDA_KERNEL(cuda::StreamCall);
POMONA_CUDA_KERNEL(math::NormalizersFromTotals<float>);
POMONA_CUDA_KERNEL(math::TotalColumns<float>);

}  // namespace pomona
