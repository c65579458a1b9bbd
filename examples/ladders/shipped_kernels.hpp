// The kernels that are linked from the back end's archive, and not compiled again. So a top rung runs the very machine
// code that a model does.
#pragma once

#include "pomona/cuda/definitions.hpp"
#include "pomona/math/anchor_loss.hpp"
#include "pomona/math/atss_assignment.hpp"
#include "pomona/math/attention.hpp"
#include "pomona/math/detection_losses.hpp"

namespace pomona {

extern POMONA_CUDA_KERNEL(math::Convolve<Bf16, float>);
extern POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 3, 1, math::ConvPass::forward>);
extern POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 3, 2, math::ConvPass::forward>);
extern POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 5, 1, math::ConvPass::forward>);
extern POMONA_CUDA_KERNEL(math::DepthwiseConvolve<Bf16, float, 5, 2, math::ConvPass::forward>);
extern POMONA_CUDA_KERNEL(
    math::InTurn<math::ChannelGates<Bf16, float>, math::SpatialGates<Bf16, float>, math::ApplyGates<Bf16, float>>);
extern POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::FocalLoss>);
extern POMONA_CUDA_KERNEL(math::TotalLoss<float>);
extern POMONA_CUDA_KERNEL(math::FindAtssCandidates);
extern POMONA_CUDA_KERNEL(math::FindAtssThresholds);
extern POMONA_CUDA_KERNEL(math::AssignAtssAnchors);

}  // namespace pomona
