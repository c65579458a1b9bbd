// The guava tree-part network (Lin et al., Frontiers in Plant Science, 2022):
//
//   C2 ---------------------- attention -+
//   C3 ---------------------- attention -+- aggregation -- head
//   C4 ---------------------- attention -+
//   C5 -- pyramid pooling --- attention -+       and, in training, an auxiliary head on C3
#pragma once

#include "pomona/layers/mobilenet.hpp"
#include "pomona/ops/photos.hpp"
#include "pomona/ops/pixel_classes.hpp"
#include "pomona/segmentation/aggregation.hpp"
#include "pomona/segmentation/head.hpp"
#include "pomona/segmentation/pyramid_pooling.hpp"
#include "pomona/segmentation/settings.hpp"

namespace pomona {

struct TreePartDecoder {
  int classes = 3;
  /// What attention narrows each stage to.
  PerStage<int> refined = {24, 40, 56, 80};
  int width = 48;

  // For ablations. Without aggregation the head reads the last stage alone.
  bool pyramid_pooling = true;
  bool attention = true;
  bool aggregation = true;
  bool l2_norm = true;
  bool auxiliary_head = true;

  void fields(auto&& visit) {
    visit("classes", classes);
    visit("refined", refined);
    visit("width", width);
    visit("pyramid_pooling", pyramid_pooling);
    visit("attention", attention);
    visit("aggregation", aggregation);
    visit("l2_norm", l2_norm);
    visit("auxiliary_head", auxiliary_head);
  }
};

template <Backbone BackbonePart>
class TreePart {
 public:
  static std::string kind() { return text("tree-part/", BackbonePart::kind()); }

  struct Config {
    typename BackbonePart::Config backbone;
    TreePartDecoder decoder;

    void fields(auto&& visit) {
      visit("backbone", backbone);
      visit("decoder", decoder);
    }
  };

  Parameters parameters;
  SegmenterSettings settings;

  TreePart(const typename BackbonePart::Config& backbone, const TreePartDecoder& decoder)
      : TreePart(Config{backbone, decoder}) {}

  explicit TreePart(const Config& config)
      : config_(checked(config)),
        backbone_({parameters, "backbone"}, config.backbone),
        head_({parameters, "head"}, config.decoder.aggregation ? config.decoder.width : config.decoder.refined[3],
              config.decoder.width, class_count()) {
    const TreePartDecoder& decoder = config.decoder;
    PerStage<int> channels = backbone_.channels();
    if (decoder.pyramid_pooling)
      pooling_.emplace(Scope(parameters, "pooling"), std::exchange(channels[3], 2 * channels[3]));
    for (int stage = first_stage(); stage < 4; ++stage) {
      refine_.emplace_back(Scope(parameters, "refine") / stage, channels[stage], decoder.refined[stage],
                           decoder.attention);
    }
    if (decoder.aggregation) {
      aggregation_.emplace(Scope(parameters, "aggregation"),
                           Aggregation::Options{decoder.refined, decoder.width, decoder.l2_norm, decoder.attention});
    }
    if (decoder.auxiliary_head)
      auxiliary_.emplace(Scope(parameters, "auxiliary"), channels[1], decoder.width, class_count());
    parameters.exempt_from_decay("backbone");
    for (int label = 0; label < class_count(); ++label) settings.classes.push_back(text("class ", label));
  }

  const Config& config() const { return config_; }
  int class_count() const { return config_.decoder.classes; }

  std::vector<float>& class_biases() { return parameters[parameters.find("head.classify.bias")].values; }

  /// Logits at a quarter of the photos' size.
  template <class G>
  RealTensor<G> operator()(const Photos<G>& photos) const {
    return head_(decode(backbone_(normalize(photos))));
  }

  template <class G>
  Labels<G> classes(const Photos<G>& photos) const;

  template <class G>
  std::vector<RealTensor<G>> losses(const Photos<G>& photos, Labels<G> labels) const;

 private:
  Config checked(const Config& config) {
    const Scope scope(parameters, "decoder");
    for (const int width : config.decoder.refined) checked_width(scope, "a refined width", width);
    checked_width(scope, "width", config.decoder.width);
    require(config.decoder.classes >= 2 && config.decoder.classes <= math::ignored_label,
            "a segmenter has 2 to 255 classes, the background included, not ", config.decoder.classes);
    return config;
  }

  int first_stage() const { return config_.decoder.aggregation ? 0 : 3; }

  template <class G>
  Tensor<G> decode(const PerStage<Tensor<G>>& stages) const {
    std::vector<Tensor<G>> refined;
    for (int stage = first_stage(); stage < 3; ++stage) refined.push_back(refine_[stage](stages[stage]));
    refined.push_back(pooling_ ? refine_.back()((*pooling_)(stages[3])) : refine_.back()(stages[3]));
    return aggregation_ ? (*aggregation_)(refined) : refined.back();
  }

  Config config_;
  BackbonePart backbone_;
  std::optional<PyramidPooling> pooling_;
  std::vector<Attention> refine_;
  std::optional<Aggregation> aggregation_;
  SegmentationHead head_;
  std::optional<SegmentationHead> auxiliary_;
};

// Out of the class, so that `extern template` can spare a program from compiling them.
template <Backbone BackbonePart>
template <class G>
Labels<G> TreePart<BackbonePart>::classes(const Photos<G>& photos) const {
  return head_.classes(decode(backbone_(normalize(photos))), photos.rgb.shape.extents[0]);
}

template <Backbone BackbonePart>
template <class G>
std::vector<RealTensor<G>> TreePart<BackbonePart>::losses(const Photos<G>& photos, Labels<G> labels) const {
  const auto stages = backbone_(normalize(photos));
  std::vector terms{pixel_cross_entropy("main_loss", head_(decode(stages)), labels)};
  if (auxiliary_) terms.push_back(pixel_cross_entropy("auxiliary_loss", (*auxiliary_)(stages[1]), labels, 0.4));
  return terms;
}

using TreePartNet = TreePart<MobileNetV3>;

inline TreePartNet tree_part_large(int classes = 3) { return {{.large = true}, {classes, {24, 40, 56, 80}}}; }
inline TreePartNet tree_part_small(int classes = 3) { return {{.large = false}, {classes, {16, 24, 48, 96}}}; }

}  // namespace pomona
