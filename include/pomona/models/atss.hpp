// ATSS (Zhang et al., CVPR 2020), the detector of the apple study (Biffi et al., Remote Sensing, 2021).
#pragma once

#include "pomona/detection/atss_head.hpp"
#include "pomona/layers/fpn.hpp"
#include "pomona/layers/mobilenet.hpp"
#include "pomona/layers/resnet.hpp"
#include "pomona/models/detection_net.hpp"

namespace pomona {

template <Backbone BackbonePart, Neck NeckPart = Fpn>
using Atss = DetectionNet<BackbonePart, NeckPart, AtssHead>;

using AtssResNet = Atss<ResNet>;
using AtssMobile = Atss<MobileNetV3>;

inline AtssResNet atss_r50(int classes) { return {{.depth = 50}, {.width = 256}, {.classes = classes}}; }
inline AtssResNet atss_r18(int classes) { return {{.depth = 18}, {.width = 256}, {.classes = classes}}; }
inline AtssMobile atss_mobile(int classes) {
  return {{.large = false}, {.width = 64}, {.classes = classes, .tower_depth = 2}};
}

}  // namespace pomona
