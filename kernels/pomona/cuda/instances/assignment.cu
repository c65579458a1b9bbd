#include "pomona/cuda/definitions.hpp"
#include "pomona/math/atss_assignment.hpp"
#include "pomona/math/decode.hpp"
#include "pomona/math/fsaf_assignment.hpp"
#include "pomona/math/max_iou_assignment.hpp"
#include "pomona/math/sampling.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::FindAtssCandidates);
POMONA_CUDA_KERNEL(math::FindAtssThresholds);
POMONA_CUDA_KERNEL(math::AssignAtssAnchors);
POMONA_CUDA_KERNEL(math::FindBestAnchorIous);
POMONA_CUDA_KERNEL(math::AssignAnchorsByIou);
POMONA_CUDA_KERNEL(math::AssignProposalsByIou);
POMONA_CUDA_KERNEL(math::AssignCentreRegions);
POMONA_CUDA_KERNEL(math::DrawPriorities);
POMONA_CUDA_KERNEL(math::IgnoreAll);
POMONA_CUDA_KERNEL(math::ScatterSamples);
POMONA_CUDA_KERNEL(math::GatherSamples);
POMONA_CUDA_KERNEL(math::FindLevelLosses<float>);
POMONA_CUDA_KERNEL(math::KeepBestLevels<float>);
POMONA_CUDA_KERNEL(math::RefineRegions<float>);
POMONA_CUDA_KERNEL(math::DecodeRegions<float>);
POMONA_CUDA_KERNEL(math::DecodeAnchors<float, math::DeltaCoder>);
POMONA_CUDA_KERNEL(math::DecodeAnchors<float, math::EdgeCoder>);

}  // namespace pomona
