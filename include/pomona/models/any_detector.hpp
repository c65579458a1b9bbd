// Any of the library's detectors as one type, chosen at run time, so that training and prediction are compiled once
// for all.
#pragma once

#include <functional>
#include <map>
#include <variant>

#include "pomona/models/atss.hpp"
#include "pomona/models/fsaf.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/models/retinanet.hpp"

namespace pomona {

class DetectorNet {
 public:
  using Variant = std::variant<AtssResNet, AtssMobile, RetinaNet<ResNet>, RetinaNet<MobileNetV3>, Fsaf<ResNet>,
                               Fsaf<MobileNetV3>, Rcnn<ResNet>, Rcnn<MobileNetV3>, Rcnn<ResNet, Balanced<Fpn>>,
                               Rcnn<MobileNetV3, Balanced<Fpn>>, Rcnn<HrNet, HrFpn>>;

  Parameters parameters;
  DetectorSettings settings;

  /// Layers hold only the ids of their parameters, so the parameters can move out here.
  template <class Backbone, class Neck, class Head>
  DetectorNet(DetectionNet<Backbone, Neck, Head> net)
      : parameters(std::move(net.parameters)), settings(std::move(net.settings)), layers_(std::move(net)) {}

  /// Calls `action` with a copy of the whole model, in its own type.
  auto with_copy(auto&& action) const {
    return std::visit(
        [&](auto net) {
          net.parameters = parameters;
          net.settings = settings;
          return action(net);
        },
        layers_);
  }

  int class_count() const {
    return std::visit([](const auto& net) { return net.class_count(); }, layers_);
  }
  Conventions conventions() const {
    return std::visit([](const auto& net) { return net.conventions(); }, layers_);
  }
  std::vector<std::string> early_layers() const {
    return std::visit([](const auto& net) { return net.early_layers(); }, layers_);
  }

  template <class G>
  Losses<G> losses(const Photos<G>& photos, const Objects<G>& objects) const;

  template <class G>
  Detections<G> detections(const Photos<G>& photos, const SelectionRules& rules) const;

  /// What `bench infer` times, which follows each model's peer: ATSS up to its head's outputs, and the others whole.
  template <class G>
  void record_benchmark(const Photos<G>& photos) const;

 private:
  Variant layers_;
};

// These two hold every op and kernel. They are not inline, so a program may compile them in a file of their own.

template <class G>
Losses<G> DetectorNet::losses(const Photos<G>& photos, const Objects<G>& objects) const {
  return std::visit([&](const auto& net) { return net.losses(photos, objects); }, layers_);
}

template <class G>
Detections<G> DetectorNet::detections(const Photos<G>& photos, const SelectionRules& rules) const {
  return std::visit([&](const auto& net) { return net.detections(photos, rules); }, layers_);
}

template <class G>
void DetectorNet::record_benchmark(const Photos<G>& photos) const {
  const auto keep = [&](const DenseOutputs<G>& outputs) {
    for (const auto& output : {outputs.class_logits, outputs.deltas, *outputs.centerness_logits})
      output.graph->keep(output);
  };
  if (const auto* net = std::get_if<AtssResNet>(&layers_)) return keep((*net)(photos));
  if (const auto* net = std::get_if<AtssMobile>(&layers_)) return keep((*net)(photos));
  detections(photos, settings.selection.with_limits(true));
}

/// By name. Each takes the number of classes.
inline const std::map<std::string, std::function<DetectorNet(int)>>& detector_makers() {
  static const std::map<std::string, std::function<DetectorNet(int)>> makers = {
      {"atss-r50", atss_r50},
      {"atss-r18", atss_r18},
      {"atss-mobile", atss_mobile},
      {"retinanet-r50", retinanet_r50},
      {"retinanet-mobile", retinanet_mobile},
      {"fsaf-r50", fsaf_r50},
      {"fsaf-mobile", fsaf_mobile},
      {"faster-rcnn-r50", faster_rcnn_r50},
      {"faster-rcnn-mobile", faster_rcnn_mobile},
      {"cascade-rcnn-r50", cascade_rcnn_r50},
      {"cascade-rcnn-mobile", cascade_rcnn_mobile},
      {"libra-rcnn-r50", libra_rcnn_r50},
      {"libra-rcnn-mobile", libra_rcnn_mobile},
      {"hrnet-w18", hrnet_w18},
      {"hrnet-w32", hrnet_w32},
      {"hrnet-mobile", hrnet_mobile},
  };
  return makers;
}

inline DetectorNet make_detector(const std::string& name, int classes) {
  require(detector_makers().contains(name), "there is no detector named '", name, "'");
  return detector_makers().at(name)(classes);
}

}  // namespace pomona
