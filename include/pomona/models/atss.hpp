// ATSS (Zhang et al., CVPR 2020), the detector of the apple study (Biffi et al., Remote Sensing, 2021):
//     photos -> backbone -> feature pyramid -> head -> losses in training, detections otherwise
// Tensor names are mmdetection's.
#pragma once

#include "pomona/detection/atss_head.hpp"
#include "pomona/detection/settings.hpp"
#include "pomona/layers/fpn.hpp"
#include "pomona/layers/mobilenet.hpp"
#include "pomona/layers/resnet.hpp"

namespace pomona {

template <Backbone BackbonePart, Neck NeckPart>
class Atss {
 public:
  static std::string kind() { return text("atss/", BackbonePart::kind, '/', NeckPart::kind); }

  struct Config {
    typename BackbonePart::Config backbone;
    typename NeckPart::Config neck;
    AtssHead::Config head;

    void fields(auto&& visit) {
      visit("backbone", backbone);
      visit("neck", neck);
      visit("head", head);
    }
  };

  Parameters parameters;
  DetectorSettings settings;

  Atss(const typename BackbonePart::Config& backbone, const typename NeckPart::Config& neck, AtssHead::Config head)
      : Atss(Config{backbone, neck, head}) {}

  explicit Atss(const Config& config)
      : config_(config),
        backbone_({parameters, "backbone"}, config.backbone),
        neck_({parameters, "neck"}, backbone_.channels(), config.neck),
        head_({parameters, "bbox_head"}, neck_, config.head) {
    for (int label = 0; label < config.head.classes; ++label) settings.classes.push_back(text("class ", label));
  }

  const Config& config() const { return config_; }
  int class_count() const { return config_.head.classes; }

  /// Keeps every batch norm's statistics, and the backbone's early layers, as they are.
  void freeze_as_paper() {
    parameters.freeze_statistics();
    for (const std::string& layer : BackbonePart::early_layers()) parameters.freeze("backbone." + layer);
  }

  template <class G>
  DenseOutputs<G> operator()(const Photos<G>& photos) const {
    return head_(neck_(backbone_(normalize(photos))));
  }

  template <class G>
  std::vector<RealTensor<G>> losses(const Photos<G>& photos, const Objects<G>& objects) const {
    return head_.losses((*this)(photos), photos, objects);
  }

  template <class G>
  Detections<G> detections(const Photos<G>& photos) const {
    return head_.detections((*this)(photos), photos, settings.selection);
  }

 private:
  Config config_;
  BackbonePart backbone_;
  NeckPart neck_;
  AtssHead head_;
};

using AtssResNet = Atss<ResNet, Fpn>;
using AtssMobile = Atss<MobileNetV3, Fpn>;

inline AtssResNet atss_r50(int classes) { return {{.depth = 50}, {.width = 256}, {.classes = classes}}; }
inline AtssResNet atss_r18(int classes) { return {{.depth = 18}, {.width = 256}, {.classes = classes}}; }
inline AtssMobile atss_mobile(int classes) {
  return {{.large = false}, {.width = 64}, {.classes = classes, .tower_depth = 2}};
}

}  // namespace pomona
