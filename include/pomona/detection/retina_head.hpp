// RetinaNet's head (Lin et al., 2017): two towers with no norms, and nine anchors on each cell.
#pragma once

#include "pomona/detection/head.hpp"
#include "pomona/detection/tower.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/ops/anchor_loss.hpp"
#include "pomona/ops/decode_anchors.hpp"
#include "pomona/ops/max_iou_assign.hpp"

namespace pomona {

/// The layers, which FSAF shares.
class RetinaLayers {
 public:
  struct Config {
    int classes = 1;
    int tower_depth = 4;

    void fields(auto&& visit) {
      visit("classes", classes);
      visit("tower_depth", tower_depth);
    }
  };

  template <class G>
  DenseOutputs<G> operator()(Tensor<G> pyramid) const {
    return {classify_.precisely(class_tower_(pyramid)), regress_.precisely(box_tower_(pyramid))};
  }

 protected:
  RetinaLayers(const Scope& scope, PyramidLayout pyramid, const Config& config, int anchors_per_cell, double box_bias)
      : finest_stride_(pyramid.finest_stride),
        focal_{config.classes},
        class_tower_(scope / "cls_convs", pyramid.width, config.tower_depth),
        box_tower_(scope / "reg_convs", pyramid.width, config.tower_depth),
        classify_(scope / "retina_cls", head_conv(pyramid.width, anchors_per_cell * config.classes, rare_class_bias())),
        regress_(scope / "retina_reg", head_conv(pyramid.width, anchors_per_cell * 4, init::constant(box_bias))) {}

  int finest_stride_;
  math::FocalLoss focal_;

 private:
  Tower class_tower_, box_tower_;
  Conv classify_, regress_;
};

class RetinaHead : public RetinaLayers {
 public:
  static std::string kind() { return "retinanet"; }
  static constexpr Conventions conventions{};
  static constexpr math::MaxIouRules thresholds{.positive = 0.5F, .negative = 0.4F, .rescue = 0};

  RetinaHead(Parameters& parameters, PyramidLayout pyramid, const Config& config)
      : RetinaLayers({parameters, "bbox_head"}, pyramid, config, 9, 0) {}

  template <class G>
  Losses<G> losses(const DenseOutputs<G>& outputs, const Photos<G>& photos, const Objects<G>& objects) const {
    const AnchorLosses<G> loss(max_iou_assign(anchors(outputs.deltas.shape), thresholds, photos, objects));
    using By = typename AnchorLosses<G>::By;
    return {loss("class_loss", focal_, outputs.class_logits, &By::positives),
            loss("box_loss", math::DeltaLoss{}, outputs.deltas, &By::positives)};
  }

  template <class G>
  Detections<G> detections(const DenseOutputs<G>& outputs, const Photos<G>& photos, const SelectionRules& rules) const {
    return decode_anchors("detections", outputs, anchors(outputs.deltas.shape), math::DeltaCoder{}, photos, rules);
  }

  static math::AnchorGrid grid(const Shape& pyramid, int finest_stride) {
    return math::AnchorGrid::of(pyramid, finest_stride, {4, 4 * std::cbrt(2), 4 * std::cbrt(4)}, {0.5, 1, 2});
  }

 private:
  math::AnchorGrid anchors(const Shape& pyramid) const { return grid(pyramid, finest_stride_); }
};

}  // namespace pomona
