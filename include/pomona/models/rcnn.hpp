// The two-stage detectors: Faster R-CNN (Ren et al., 2015), Cascade R-CNN (Cai and Vasconcelos, 2018), Libra R-CNN
// (Pang et al., 2019), and Faster R-CNN on HRNetV2p (Sun et al., 2019).
#pragma once

#include "pomona/detection/two_stage_head.hpp"
#include "pomona/layers/balanced_pyramid.hpp"
#include "pomona/layers/fpn.hpp"
#include "pomona/layers/hr_fpn.hpp"
#include "pomona/layers/hrnet.hpp"
#include "pomona/layers/mobilenet.hpp"
#include "pomona/models/detection_net.hpp"

namespace pomona {

template <Backbone BackbonePart, Neck NeckPart = Fpn>
using Rcnn = DetectionNet<BackbonePart, NeckPart, TwoStageHead>;

inline Fpn::Config rcnn_fpn(int width) { return {width, Fpn::Levels::p2_to_p6}; }

inline Rcnn<ResNet> faster_rcnn_r50(int classes) { return {{.depth = 50}, rcnn_fpn(256), {.classes = classes}}; }

inline Rcnn<ResNet> cascade_rcnn_r50(int classes) {
  return {{.depth = 50}, rcnn_fpn(256), {.classes = classes, .cascade = true}};
}

inline Rcnn<ResNet, Balanced<Fpn>> libra_rcnn_r50(int classes) {
  return {{.depth = 50}, rcnn_fpn(256), {.classes = classes, .balanced = true}};
}

inline Rcnn<HrNet, HrFpn> hrnet_w18(int classes) { return {{.width = 18}, {.width = 256}, {.classes = classes}}; }
inline Rcnn<HrNet, HrFpn> hrnet_w32(int classes) { return {{.width = 32}, {.width = 256}, {.classes = classes}}; }

// The same designs, small enough to train on a CPU.

inline TwoStageHead::Config with_small_box_head(TwoStageHead::Config head) {
  head.hidden = 256;
  head.samples = 256;
  return head;
}

inline Rcnn<MobileNetV3> faster_rcnn_mobile(int classes) {
  return {{.large = false}, rcnn_fpn(64), with_small_box_head({.classes = classes})};
}

inline Rcnn<MobileNetV3> cascade_rcnn_mobile(int classes) {
  return {{.large = false}, rcnn_fpn(64), with_small_box_head({.classes = classes, .cascade = true})};
}

inline Rcnn<MobileNetV3, Balanced<Fpn>> libra_rcnn_mobile(int classes) {
  return {{.large = false}, rcnn_fpn(64), with_small_box_head({.classes = classes, .balanced = true})};
}

inline Rcnn<HrNet, HrFpn> hrnet_mobile(int classes) {
  return {{.width = 16, .stem_width = 16, .blocks = 1, .modules = {1, 1, 1}},
          {.width = 64},
          with_small_box_head({.classes = classes})};
}

}  // namespace pomona
