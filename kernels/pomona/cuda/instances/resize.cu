#include "pomona/cuda/definitions.hpp"
#include "pomona/math/bilinear.hpp"
#include "pomona/math/pixel_classes.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::Resize<Bf16, float>);
POMONA_CUDA_KERNEL(math::Resize<float, float>);
POMONA_CUDA_KERNEL(math::ResizeGradient<Bf16, float>);
POMONA_CUDA_KERNEL(math::ResizeGradient<float, float>);
POMONA_CUDA_KERNEL(math::WidenLogits<float>);
POMONA_CUDA_KERNEL(math::BestClasses<float>);
POMONA_CUDA_KERNEL(math::InTurn<math::WidenLogits<float>, math::SumCrossEntropy<float>>);
POMONA_CUDA_KERNEL(math::TotalCrossEntropy<float>);
POMONA_CUDA_KERNEL(
    math::InTurn<math::WidenLogits<float>, math::CrossEntropyGradient<float>, math::NarrowLogitGradient<float>>);

}  // namespace pomona
