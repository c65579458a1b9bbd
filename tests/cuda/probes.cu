#include "cuda/probes.hpp"
#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(test::AddIndex);
POMONA_CUDA_KERNEL(test::SumRuns);
POMONA_CUDA_KERNEL(test::MixPixels<Bf16>);
POMONA_CUDA_KERNEL(test::SumMoments<Bf16, 1, 2>);
POMONA_CUDA_KERNEL(test::SumMoments<Bf16, 2>);
POMONA_CUDA_KERNEL(test::SumMoments<Bf16, 9>);
POMONA_CUDA_KERNEL(test::SumMoments<Bf16, 25>);
POMONA_CUDA_KERNEL(test::SumRows<Bf16>);
POMONA_CUDA_KERNEL(test::MixPixels<float>);
POMONA_CUDA_KERNEL(test::SumMoments<float, 1, 2>);
POMONA_CUDA_KERNEL(test::SumMoments<float, 2>);
POMONA_CUDA_KERNEL(test::SumMoments<float, 9>);
POMONA_CUDA_KERNEL(test::SumMoments<float, 25>);
POMONA_CUDA_KERNEL(test::SumRows<float>);

}  // namespace pomona
