// FSAF (Zhu et al., CVPR 2019), with its anchor-free branch alone.
#pragma once

#include "pomona/detection/fsaf_head.hpp"
#include "pomona/layers/fpn.hpp"
#include "pomona/layers/mobilenet.hpp"
#include "pomona/layers/resnet.hpp"
#include "pomona/models/detection_net.hpp"

namespace pomona {

template <Backbone BackbonePart, Neck NeckPart = Fpn>
using Fsaf = DetectionNet<BackbonePart, NeckPart, FsafHead>;

inline Fsaf<ResNet> fsaf_r50(int classes) {
  return {{.depth = 50}, {256, Fpn::Levels::p6_from_c5}, {.classes = classes}};
}

inline Fsaf<MobileNetV3> fsaf_mobile(int classes) {
  return {{.large = false}, {64, Fpn::Levels::p6_from_c5}, {.classes = classes, .tower_depth = 2}};
}

}  // namespace pomona
