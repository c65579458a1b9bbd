// FSAF's anchor-free head (Zhu et al., 2019): RetinaNet's layers, with each cell giving its distances to a box's edges.
#pragma once

#include "pomona/detection/retina_head.hpp"
#include "pomona/ops/fsaf_assign.hpp"

namespace pomona {

class FsafHead : public RetinaLayers {
 public:
  static std::string kind() { return "fsaf"; }
  static constexpr Conventions conventions{.gradient_limit = 10};

  FsafHead(Parameters& parameters, PyramidLayout pyramid, const Config& config)
      : RetinaLayers({parameters, "bbox_head"}, pyramid, config, 1, 0.25) {}

  template <class G>
  Losses<G> losses(const DenseOutputs<G>& outputs, const Photos<G>& photos, const Objects<G>& objects) const {
    const auto [targets, excused] =
        fsaf_assign(cells(outputs.deltas.shape), outputs.class_logits, outputs.deltas, photos, objects);
    const AnchorLosses<G> loss(targets);
    using By = typename AnchorLosses<G>::By;
    return {loss("class_loss", focal_, outputs.class_logits, &By::positives_else_negatives, 1, excused),
            loss("box_loss", math::IouLoss{}, outputs.deltas, &By::positives_else_negatives)};
  }

  template <class G>
  Detections<G> detections(const DenseOutputs<G>& outputs, const Photos<G>& photos, const SelectionRules& rules) const {
    return decode_anchors("detections", outputs, cells(outputs.deltas.shape), math::EdgeCoder{}, photos, rules);
  }

  static math::AnchorGrid grid(const Shape& pyramid, int finest_stride) {
    return math::AnchorGrid::of(pyramid, finest_stride, {1});
  }

 private:
  math::AnchorGrid cells(const Shape& pyramid) const { return grid(pyramid, finest_stride_); }
};

}  // namespace pomona
