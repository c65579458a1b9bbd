// The ATSS head: one set of weights for all levels of a pyramid, with one anchor on each cell.
//
//   pyramid -+- class tower --- class logits
//            +- box tower   -+- deltas, times a learnt scale for each level
//                            +- centerness logit
#pragma once

#include "pomona/detection/head.hpp"
#include "pomona/detection/tower.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/ops/anchor_loss.hpp"
#include "pomona/ops/atss_assign.hpp"
#include "pomona/ops/decode_anchors.hpp"
#include "pomona/ops/scale_levels.hpp"

namespace pomona {

class AtssHead {
 public:
  static std::string kind() { return "atss"; }
  static constexpr Conventions conventions{.nms_iou = 0.6};

  struct Config {
    int classes = 1;
    int tower_depth = 4;
    int norm_groups = 32;

    void fields(auto&& visit) {
      visit("classes", classes);
      visit("tower_depth", tower_depth);
      visit("norm_groups", norm_groups);
    }
  };

  AtssHead(Parameters& parameters, PyramidLayout pyramid, const Config& config)
      : AtssHead(Scope(parameters, "bbox_head"), pyramid, config) {}

  template <class G>
  DenseOutputs<G> operator()(Tensor<G> pyramid) const {
    const auto class_logits = classify_.precisely(class_tower_(pyramid));
    const auto box_features = box_tower_(pyramid);
    const auto unscaled = regress_.precisely(box_features);
    return {class_logits, scale_levels(unscaled.name() + ".scaled", unscaled, scales_),
            centerness_.precisely(box_features)};
  }

  template <class G>
  Losses<G> losses(const DenseOutputs<G>& outputs, const Photos<G>& photos, const Objects<G>& objects) const {
    return losses_for(outputs, atss_assign(anchors(outputs.deltas.shape), photos, objects));
  }

  /// For any assigner's targets.
  template <class G>
  static Losses<G> losses_for(const DenseOutputs<G>& outputs, AnchorTargets<G> targets) {
    const AnchorLosses<G> loss(targets);
    using By = typename AnchorLosses<G>::By;
    return {
        loss("class_loss", math::FocalLoss{outputs.class_logits.shape.channels}, outputs.class_logits, &By::positives),
        loss("box_loss", math::GiouLoss{.coder = coder}, outputs.deltas, &By::centerness, 2),
        loss("centerness_loss", math::CenternessLoss{}, *outputs.centerness_logits, &By::positives)};
  }

  template <class G>
  Detections<G> detections(const DenseOutputs<G>& outputs, const Photos<G>& photos, const SelectionRules& rules) const {
    return decode_anchors("detections", outputs, anchors(outputs.deltas.shape), coder, photos, rules);
  }

  math::AnchorGrid anchors(const Shape& pyramid) const { return grid(pyramid, finest_stride_); }

  static math::AnchorGrid grid(const Shape& pyramid, int finest_stride) {
    return math::AnchorGrid::of(pyramid, finest_stride, {8});
  }

 private:
  static constexpr math::DeltaCoder coder{.shift_deviation = 0.1, .size_deviation = 0.2};

  AtssHead(const Scope& scope, PyramidLayout pyramid, const Config& config)
      : finest_stride_(pyramid.finest_stride),
        class_tower_(scope / "cls_convs", pyramid.width, config.tower_depth, config.norm_groups),
        box_tower_(scope / "reg_convs", pyramid.width, config.tower_depth, config.norm_groups),
        classify_(scope / "atss_cls", head_conv(pyramid.width, config.classes, rare_class_bias())),
        regress_(scope / "atss_reg", head_conv(pyramid.width, 4)),
        centerness_(scope / "atss_centerness", head_conv(pyramid.width, 1)) {
    for (int level = 0; level < PyramidLayout::levels; ++level) {
      scales_.push_back((scope / "scales" / level).parameter("scale", {}, init::constant(1)));
    }
  }

  int finest_stride_;
  Tower class_tower_, box_tower_;
  Conv classify_, regress_, centerness_;
  std::vector<ParameterId> scales_;
};

}  // namespace pomona
