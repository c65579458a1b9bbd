#include "pomona/cuda/definitions.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::Summarize<Bf16, float>);
POMONA_CUDA_KERNEL(math::NarrowJoined<Bf16, float>);
POMONA_CUDA_KERNEL(math::GateNarrowed<Bf16, float>);
POMONA_CUDA_KERNEL(math::MergeEnlarged<Bf16, float>);
POMONA_CUDA_KERNEL(math::ClassifyEnlarged<Bf16, float>);

}  // namespace pomona
