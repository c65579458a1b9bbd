// The ATSS head: one set of weights for all levels of a pyramid, with one anchor on each cell.
//
//   pyramid -+- class tower --- class logits
//            +- box tower   -+- deltas, times a learnt scale for each level
//                            +- centerness logit
#pragma once

#include <vector>

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/norm.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/anchor_loss.hpp"
#include "pomona/ops/atss_assign.hpp"
#include "pomona/ops/scale_levels.hpp"
#include "pomona/ops/select_detections.hpp"

namespace pomona {

/// A 3x3 convolution with the small starting weights of a dense head.
inline ConvOptions head_conv(int inputs, int outputs, Initializer bias = {}) {
  return {.inputs = inputs, .outputs = outputs, .kernel = 3, .weight = init::normal(0.01), .bias = std::move(bias)};
}

/// Convolution, group norm and ReLU, several times over.
class Tower {
 public:
  Tower(const Scope& scope, int width, int depth, int groups) {
    for (int i = 0; i < checked_width(scope, "depth", depth); ++i) {
      layers_.push_back({{scope / i / "conv", head_conv(width, width)}, {scope / i / "gn", width, groups}});
    }
  }

  template <class G>
  Tensor<G> operator()(Tensor<G> x) const {
    for (const auto& [conv, norm] : layers_) x = relu(norm(conv(x)));
    return x;
  }

 private:
  struct Layer {
    Conv conv;
    GroupNorm norm;
  };
  std::vector<Layer> layers_;
};

class AtssHead {
 public:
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

  template <Neck NeckType>
  AtssHead(const Scope& scope, const NeckType& neck, const Config& config)
      : finest_stride_(NeckType::finest_stride),
        class_tower_(scope / "cls_convs", neck.channels(), config.tower_depth, config.norm_groups),
        box_tower_(scope / "reg_convs", neck.channels(), config.tower_depth, config.norm_groups),
        // Every class starts at a probability of 1%, so that the background does not swamp the first steps.
        classify_(scope / "atss_cls", head_conv(neck.channels(), checked_width(scope, "classes", config.classes),
                                                init::constant(-std::log(99.0)))),
        regress_(scope / "atss_reg", head_conv(neck.channels(), 4, init::constant(0))),
        centerness_(scope / "atss_centerness", head_conv(neck.channels(), 1, init::constant(0))) {
    for (int level = 0; level < NeckType::levels; ++level) {
      scales_.push_back((scope / "scales" / level).parameter("scale", {}, init::constant(1)));
    }
  }

  template <class G>
  DenseOutputs<G> operator()(Tensor<G> pyramid) const {
    const auto class_logits = classify_.precisely(class_tower_(pyramid));
    const auto box_features = box_tower_(pyramid);
    const auto unscaled = regress_.precisely(box_features);
    return {class_logits, scale_levels(unscaled.name() + ".scaled", unscaled, scales_),
            centerness_.precisely(box_features)};
  }

  template <class G>
  std::vector<RealTensor<G>> losses(const DenseOutputs<G>& outputs, const Photos<G>& photos,
                                    const Objects<G>& objects) const {
    using Real = typename G::Real;
    const math::AnchorGrid grid = anchors(outputs.deltas.shape);
    const auto targets = atss_assign(grid, photos, objects);
    const auto [positives, centerness] = loss_normalizers(targets);
    const math::FocalLoss<Real> focal{outputs.class_logits.shape.channels};
    return {
        anchor_loss("class_loss", focal, outputs.class_logits, targets, positives),
        anchor_loss("box_loss", math::GiouLoss<Real>{grid, coder}, outputs.deltas, targets, centerness, 2),
        anchor_loss("centerness_loss", math::CenternessLoss<Real>{}, outputs.centerness_logits, targets, positives)};
  }

  template <class G>
  Detections<G> detections(const DenseOutputs<G>& outputs, const Photos<G>& photos, const SelectionRules& rules) const {
    return select_detections(outputs, anchors(outputs.deltas.shape), coder, photos, rules);
  }

  math::AnchorGrid anchors(const Shape& pyramid) const {
    return {.cells = pyramid, .finest_stride = finest_stride_, .side_in_strides = 8};
  }

 private:
  static constexpr math::DeltaCoder coder{.shift_deviation = 0.1, .size_deviation = 0.2};

  int finest_stride_;
  Tower class_tower_, box_tower_;
  Conv classify_, regress_, centerness_;
  std::vector<ParameterId> scales_;
};

}  // namespace pomona
