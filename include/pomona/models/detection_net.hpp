// Every detector has this shape, and any backbone, neck and head fit together:
//     photos -> backbone -> neck -> head -> losses in training, detections otherwise
// Tensor names are mmdetection's.
#pragma once

#include "pomona/detection/head.hpp"
#include "pomona/detection/settings.hpp"
#include "pomona/ops/stack_levels.hpp"

namespace pomona {

template <Backbone BackbonePart, Neck NeckPart, Head HeadPart>
class DetectionNet {
 public:
  static std::string kind() { return HeadPart::kind() + '/' + BackbonePart::kind() + '/' + NeckPart::kind(); }
  static Conventions conventions() { return HeadPart::conventions; }

  struct Config {
    typename BackbonePart::Config backbone;
    typename NeckPart::Config neck;
    typename HeadPart::Config head;

    void fields(auto&& visit) {
      visit("backbone", backbone);
      visit("neck", neck);
      visit("head", head);
    }
  };

  Parameters parameters;
  DetectorSettings settings{.selection = {.nms_iou = conventions().nms_iou}};

  DetectionNet(const typename BackbonePart::Config& backbone, const typename NeckPart::Config& neck,
               const typename HeadPart::Config& head)
      : DetectionNet(Config{backbone, neck, head}) {}

  explicit DetectionNet(const Config& config)
      : config_(checked(config)),
        backbone_({parameters, "backbone"}, config.backbone),
        neck_({parameters, "neck"}, backbone_.channels(), config.neck),
        head_(parameters, neck_.layout(), config.head) {
    for (int label = 0; label < class_count(); ++label) settings.classes.push_back(text("class ", label));
  }

  const Config& config() const { return config_; }
  int class_count() const { return config_.head.classes; }

  /// The backbone's scopes that the paper's recipe does not train.
  static std::vector<std::string> early_layers() { return BackbonePart::early_layers(); }

  /// The head's outputs, before any assignment or decoding.
  template <class G>
  auto operator()(const Photos<G>& photos) const {
    return head_(stack_levels("pyramid", neck_(backbone_(normalize(photos)))));
  }

  template <class G>
  Losses<G> losses(const Photos<G>& photos, const Objects<G>& objects) const {
    return head_.losses((*this)(photos), photos, objects);
  }

  template <class G>
  Detections<G> detections(const Photos<G>& photos, const SelectionRules& rules) const {
    const Detections<G> found = head_.detections((*this)(photos), photos, rules);
    return {photos.rgb.graph->keep(found.boxes), photos.rgb.graph->keep(found.counts)};
  }

 private:
  Config checked(const Config& config) {
    checked_width({parameters, "head"}, "classes", config.head.classes);
    return config;
  }

  Config config_;
  BackbonePart backbone_;
  NeckPart neck_;
  HeadPart head_;
};

/// Keeps every batch norm's statistics, and the backbone's early layers, as they are.
template <class Net>
void freeze_as_paper(Net& net) {
  net.parameters.freeze_statistics();
  for (const std::string& layer : net.early_layers()) net.parameters.freeze("backbone." + layer);
}

}  // namespace pomona
