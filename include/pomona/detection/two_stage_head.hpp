// The head of every R-CNN:
//     pyramid -> proposals -> (assign, sample) -> box head -> ... once, or three times in a cascade
// Nothing leaves the device, so a step is one CUDA graph here too.
#pragma once

#include "pomona/detection/box_head.hpp"
#include "pomona/detection/rpn.hpp"
#include "pomona/ops/add.hpp"
#include "pomona/ops/decode_regions.hpp"
#include "pomona/ops/scale.hpp"
#include "pomona/ops/softmax.hpp"

namespace pomona {

class TwoStageHead {
 public:
  static std::string kind() { return "rcnn"; }
  static constexpr Conventions conventions{.learning_rate = 0.02};

  struct Config {
    int classes = 1;
    /// Cascade R-CNN (Cai and Vasconcelos, 2018): three box heads, each stricter than the last.
    bool cascade = false;
    /// Libra R-CNN's (Pang et al., 2019) balanced sampling and balanced L1 loss.
    bool balanced = false;
    int hidden = 1024;
    /// Regions an image in training.
    int samples = 512;
    /// Proposals a level, and a photo, in prediction.
    int proposals = 1000;

    void fields(auto&& visit) {
      visit("classes", classes);
      visit("cascade", cascade);
      visit("balanced", balanced);
      visit("hidden", hidden);
      visit("samples", samples);
      visit("proposals", proposals);
    }
  };

  template <class G>
  struct Outputs {
    Tensor<G> pyramid;
    DenseOutputs<G> rpn;
  };

  TwoStageHead(Parameters& parameters, PyramidLayout pyramid, const Config& config)
      : config_(config),
        rpn_({parameters, "rpn_head"}, pyramid,
             {config.cascade, config.balanced ? 5 : 0, config.cascade ? 1.0 / 9 : 0}) {
    const Scope scope(parameters, "roi_head.bbox_head");
    checked_width(scope, "samples", config.samples);
    checked_width(scope, "proposals", config.proposals);
    const BoxHead::Options options{checked_width(scope, "hidden", config.hidden), config.classes, delta_sets()};
    for (int stage = 0; stage < (config.cascade ? 3 : 1); ++stage)
      heads_.emplace_back(config.cascade ? scope / stage : scope, pyramid, options);
  }

  template <class G>
  Outputs<G> operator()(Tensor<G> pyramid) const {
    return {pyramid, rpn_(pyramid)};
  }

  template <class G>
  Losses<G> losses(const Outputs<G>& outputs, const Photos<G>& photos, const Objects<G>& objects) const {
    Losses<G> terms = rpn_.losses(outputs.rpn, photos, objects);
    Detections<G> proposals = rpn_.proposals(outputs.rpn, photos, 2000, config_.cascade ? 2000 : 1000);
    for (int i = 0; i < std::ssize(heads_); ++i) {
      const Stage& stage = stages[i];
      const math::SamplingRules sampling{config_.samples, config_.samples / 4, 1 + i, 0, config_.balanced};
      const auto [regions, targets] =
          sample_proposals(max_iou_assign(proposals, stage.iou, photos, objects), sampling, objects);
      const auto [class_logits, deltas] = heads_[i](outputs.pyramid, regions);

      const AnchorLosses<G> loss(targets);
      using By = typename AnchorLosses<G>::By;
      const std::string suffix = config_.cascade ? text('_', i + 1) : "";
      const math::DeltaLoss penalty{stage.coder, delta_sets(), config_.cascade ? 1.0 : 0.0, config_.balanced};
      terms.push_back(loss("class_loss" + suffix, math::ClassLoss{config_.classes}, log_softmax(class_logits),
                           &By::regions, stage.weight));
      terms.push_back(loss("box_loss" + suffix, penalty, deltas, &By::regions, stage.weight));
      if (i + 1 < std::ssize(heads_)) proposals = refine_regions(regions, deltas, stage.coder, photos);
    }
    return terms;
  }

  /// A cascade's box is its last stage's, and its logits are the mean of all three.
  template <class G>
  Detections<G> detections(const Outputs<G>& outputs, const Photos<G>& photos, const SelectionRules& rules) const {
    Detections<G> regions = rpn_.proposals(outputs.rpn, photos, config_.proposals, config_.proposals);
    BoxOutputs<G> found = heads_[0](outputs.pyramid, regions);
    for (std::size_t i = 1; i < heads_.size(); ++i) {
      regions = refine_regions(regions, found.deltas, stages[i - 1].coder, photos);
      const BoxOutputs<G> next = heads_[i](outputs.pyramid, regions);
      found = {found.class_logits + next.class_logits, next.deltas};
    }
    const auto logits = config_.cascade ? found.class_logits * (1.0 / 3) : found.class_logits;
    return decode_regions(regions, log_softmax(logits), found.deltas, stages[heads_.size() - 1].coder, photos, rules);
  }

 private:
  struct Stage {
    float iou;
    math::DeltaCoder coder;
    double weight;
  };
  static constexpr Stage stages[] = {{0.5F, {0.1, 0.2}, 1}, {0.6F, {0.05, 0.1}, 0.5}, {0.7F, {0.033, 0.067}, 0.25}};

  int delta_sets() const { return config_.cascade ? 1 : config_.classes; }

  Config config_;
  Rpn rpn_;
  std::vector<BoxHead> heads_;
};

}  // namespace pomona
