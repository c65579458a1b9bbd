#include "pomona/cuda/definitions.hpp"
#include "pomona/math/anchor_loss.hpp"
#include "pomona/math/atss_assignment.hpp"
#include "pomona/math/decode.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/math/loss_normalizers.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::FindAtssCandidates<float>);
POMONA_CUDA_KERNEL(math::FindAtssThresholds<float>);
POMONA_CUDA_KERNEL(math::AssignAtssAnchors<float>);
POMONA_CUDA_KERNEL(math::CountPositives<float>);
POMONA_CUDA_KERNEL(math::TotalNormalizers<float>);
POMONA_CUDA_KERNEL(math::TotalLoss<float>);
POMONA_CUDA_KERNEL(math::DecodeCandidates<float>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::FocalLoss<float>>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::FocalLoss<float>>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::GiouLoss<float>>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::GiouLoss<float>>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::CenternessLoss<float>>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::CenternessLoss<float>>);

}  // namespace pomona
