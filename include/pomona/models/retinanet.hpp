// RetinaNet (Lin et al., ICCV 2017).
#pragma once

#include "pomona/detection/retina_head.hpp"
#include "pomona/layers/fpn.hpp"
#include "pomona/layers/mobilenet.hpp"
#include "pomona/layers/resnet.hpp"
#include "pomona/models/detection_net.hpp"

namespace pomona {

template <Backbone BackbonePart, Neck NeckPart = Fpn>
using RetinaNet = DetectionNet<BackbonePart, NeckPart, RetinaHead>;

inline RetinaNet<ResNet> retinanet_r50(int classes) {
  return {{.depth = 50}, {256, Fpn::Levels::p6_from_c5}, {.classes = classes}};
}

inline RetinaNet<MobileNetV3> retinanet_mobile(int classes) {
  return {{.large = false}, {64, Fpn::Levels::p6_from_c5}, {.classes = classes, .tower_depth = 2}};
}

}  // namespace pomona
