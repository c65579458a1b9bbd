#include "cudnn/backend.hpp"

#include "pomona/cuda/definitions.hpp"

POMONA_CUDA_KERNEL(bench::ScaleFilter);
POMONA_CUDA_KERNEL(bench::FinishSums<pomona::Bf16>);
POMONA_CUDA_KERNEL(bench::FinishSums<float>);
