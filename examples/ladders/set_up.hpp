// Puts each ladder's operands on the device, for the tests and the benchmark. What a model would have at hand, such as
// a packed filter, is made here, and is not among a rung's launches.
#pragma once

#include "ladders/assignment/operands.hpp"
#include "ladders/attention/operands.hpp"
#include "ladders/convolution/operands.hpp"
#include "ladders/depthwise/operands.hpp"
#include "ladders/focal_loss/operands.hpp"
#include "pomona/math/loss_normalizers.hpp"

namespace ladders {

/// `weights` are [output channel][window row][window column][input channel].
inline Convolution set_up_convolution(Workbench& gpu, const math::ConvGeometry& geometry,
                                      const std::vector<Bf16>& input, const std::vector<float>& weights) {
  require(Convolution::suits(geometry), "the convolution ladder needs a multiple of 8 input channels");
  const math::ConvGather gather{geometry, math::ConvPass::forward};
  auto* filter = gpu.blank<Bf16>(Cuda::packed_filter_size(gather));
  gpu.device().launch(math::PackFilter<Bf16, float>{gather, gpu.put(weights), nullptr, filter});
  return {geometry, gpu.put(input), filter, gpu.blank<Bf16>(geometry.output.elements())};
}

/// `weights` are [channel][window row][window column].
inline Depthwise set_up_depthwise(Workbench& gpu, const math::ConvGeometry& geometry, const std::vector<Bf16>& input,
                                  const std::vector<float>& weights) {
  require(Depthwise::suits(geometry),
          "the depthwise ladder needs a multiple of 4 channels, a window of 3 or 5, and a stride of 1 or 2");
  auto* filter = gpu.blank<float>(std::ssize(weights));
  gpu.device().launch(math::PackDepthwiseFilter<float>{std::ssize(weights), geometry.kernel * geometry.kernel,
                                                       gpu.put(weights), nullptr, filter});
  return {geometry, gpu.put(input), filter, gpu.blank<Bf16>(geometry.output.elements())};
}

inline Attention set_up_attention(Workbench& gpu, const Shape& shape, const std::vector<Bf16>& x,
                                  const std::vector<Bf16>& logits, const std::vector<float>& w) {
  require(shape.levels == 1, "the attention gates take one level");
  return {shape,
          gpu.put(x),
          gpu.put(logits),
          gpu.put(w),
          gpu.blank<float>(std::ssize(logits)),
          gpu.blank<Bf16>(shape.elements())};
}

/// `shape` has a channel for each class, and `targets` has one for each of its pixels.
inline FocalLoss set_up_focal_loss(Workbench& gpu, const Shape& shape, const std::vector<float>& logits,
                                   const std::vector<math::AnchorTarget>& targets) {
  const Shape anchors = shape.with_channels(1);
  const math::AnchorTarget* on_device = gpu.put(targets);
  auto* counts = gpu.blank<float>(Index{anchors.planes()} * math::CountTargets<float>::terms);
  auto* totals = gpu.blank<math::Normalizers<float>>(1);
  gpu.device().launch(math::CountTargets<float>{anchors.planes(), anchors, on_device, counts});
  gpu.device().launch(math::TotalNormalizers<float>{1, anchors, counts, totals});
  return {{shape.elements(), {shape.channels}, gpu.put(logits), on_device, nullptr},
          {1, &totals->positives},
          gpu.blank<float>(1)};
}

/// `objects` has the same room for each photo.
inline Assignment set_up_assignment(Workbench& gpu, const math::AnchorGrid& grid, const std::vector<Target>& objects,
                                    const std::vector<math::BatchObjects::Counts>& counts,
                                    const std::vector<Extent>& photos) {
  const Index slots = std::ssize(objects);
  return {grid,
          {static_cast<int>(slots / grid.cells.batch), gpu.put(objects), gpu.put(counts), gpu.put(photos)},
          gpu.blank<math::AtssCandidates>(slots * grid.cells.levels),
          gpu.blank<float>(slots),
          gpu.blank<math::AnchorTarget>(grid.cells.pixels())};
}

}  // namespace ladders
