// The GPU's copies of the two kernels. A program that nvcc compiles whole does not need this file.
#include "pomona/cuda/definitions.hpp"
#include "silu.hpp"

POMONA_CUDA_KERNEL(lesson::SiluKernel<float>);
POMONA_CUDA_KERNEL(lesson::SiluGradientKernel<float>);
