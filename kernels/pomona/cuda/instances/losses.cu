#include "pomona/cuda/definitions.hpp"
#include "pomona/math/anchor_loss.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/math/loss_normalizers.hpp"

namespace pomona {

POMONA_CUDA_KERNEL(math::CountTargets<float>);
POMONA_CUDA_KERNEL(math::TotalNormalizers<float>);
POMONA_CUDA_KERNEL(math::TotalLoss<float>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::FocalLoss>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::FocalLoss>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::ObjectnessLoss>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::ObjectnessLoss>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::ClassLoss>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::ClassLoss>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::CenternessLoss>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::CenternessLoss>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::GiouLoss>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::GiouLoss>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::IouLoss>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::IouLoss>);
POMONA_CUDA_KERNEL(math::SumLossTerms<float, math::DeltaLoss>);
POMONA_CUDA_KERNEL(math::LossGradient<float, math::DeltaLoss>);

}  // namespace pomona
