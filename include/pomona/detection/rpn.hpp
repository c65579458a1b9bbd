// The region proposal network (Ren et al., 2015): a dense head that tells objects of any class from background.
#pragma once

#include "pomona/detection/head.hpp"
#include "pomona/detection/tower.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/ops/anchor_loss.hpp"
#include "pomona/ops/decode_anchors.hpp"
#include "pomona/ops/max_iou_assign.hpp"
#include "pomona/ops/sample.hpp"

namespace pomona {

class Rpn {
 public:
  struct Options {
    bool inside_anchors_only = false;
    int negatives_per_positive = 0;
    double smooth_below = 0;
  };

  Rpn(const Scope& scope, PyramidLayout pyramid, const Options& options)
      : options_(options),
        finest_stride_(pyramid.finest_stride),
        hidden_(scope / "rpn_conv", head_conv(pyramid.width, pyramid.width)),
        classify_(scope / "rpn_cls", head_conv(pyramid.width, 3, init::constant(0), 1)),
        regress_(scope / "rpn_reg", head_conv(pyramid.width, 12, init::constant(0), 1)) {}

  template <class G>
  DenseOutputs<G> operator()(Tensor<G> pyramid) const {
    const Tensor<G> hidden = relu(hidden_(pyramid));
    return {classify_.precisely(hidden), regress_.precisely(hidden)};
  }

  template <class G>
  Losses<G> losses(const DenseOutputs<G>& outputs, const Photos<G>& photos, const Objects<G>& objects) const {
    const math::MaxIouRules rules{
        .positive = 0.7F, .negative = 0.3F, .rescue = 0.3F, .inside_only = options_.inside_anchors_only};
    const math::SamplingRules sampling{
        .samples = 256, .most_positives = 128, .negatives_per_positive = options_.negatives_per_positive};
    const AnchorLosses<G> loss(
        sample_anchors(max_iou_assign(anchors(outputs.deltas.shape), rules, photos, objects), sampling, objects));
    using By = typename AnchorLosses<G>::By;
    return {loss("rpn_class_loss", math::ObjectnessLoss{}, outputs.class_logits, &By::sampled),
            loss("rpn_box_loss", math::DeltaLoss{.smooth_below = options_.smooth_below}, outputs.deltas, &By::sampled)};
  }

  template <class G>
  Detections<G> proposals(const DenseOutputs<G>& outputs, const Photos<G>& photos, int per_level, int per_photo) const {
    const SelectionRules rules{
        .least_score = 0, .nms_iou = 0.7, .most_per_level = per_level, .most_per_photo = per_photo};
    return decode_anchors("proposals", outputs, anchors(outputs.deltas.shape), math::DeltaCoder{}, photos, rules,
                          Suppression::within_level);
  }

 private:
  math::AnchorGrid anchors(const Shape& pyramid) const {
    return math::AnchorGrid::of(pyramid, finest_stride_, {8}, {0.5, 1, 2});
  }

  Options options_;
  int finest_stride_;
  Conv hidden_, classify_, regress_;
};

}  // namespace pomona
