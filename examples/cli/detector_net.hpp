// Any of the command line's detectors as one type, so that training and prediction are compiled once for all.
#pragma once

#include <variant>

#include "pomona/models/atss.hpp"
#include "pomona/models/fsaf.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/models/retinanet.hpp"

namespace cli {

using namespace pomona;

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
  Losses<G> losses(const Photos<G>& photos, const Objects<G>& objects) const {
    return std::visit([&](const auto& net) { return net.losses(photos, objects); }, layers_);
  }

  template <class G>
  Detections<G> detections(const Photos<G>& photos, const SelectionRules& rules) const {
    return std::visit([&](const auto& net) { return net.detections(photos, rules); }, layers_);
  }

  /// What `bench infer` times, which follows each model's peer: ATSS up to its head's outputs, and the others whole.
  template <class G>
  void record_benchmark(const Photos<G>& photos) const {
    const auto keep = [&](const DenseOutputs<G>& outputs) {
      for (const auto& output : {outputs.class_logits, outputs.deltas, *outputs.centerness_logits})
        output.graph->keep(output);
    };
    if (const auto* net = std::get_if<AtssResNet>(&layers_)) return keep((*net)(photos));
    if (const auto* net = std::get_if<AtssMobile>(&layers_)) return keep((*net)(photos));
    detections(photos, settings.selection.with_limits(true));
  }

 private:
  Variant layers_;
};

}  // namespace cli
