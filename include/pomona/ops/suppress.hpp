// The end of every detector: candidates are sorted by score, and suppressed within each label.
#pragma once

#include "pomona/math/selection.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {

struct SelectionRules {
  /// Class scores must be above this.
  double least_score = 0.05;
  double nms_iou = 0.6;
  /// For a dense head. 0 allows as many as the finest level has anchors.
  int most_per_level = 0;
  /// 0 keeps all that survive.
  int most_per_photo = 0;

  SelectionRules with_limits(bool as_mmdetection) const {
    return {least_score, nms_iou, as_mmdetection ? 1000 : 0, as_mmdetection ? 100 : 0};
  }

  void validate() const {
    require(least_score >= 0 && least_score < 1 && most_per_level >= 0 && most_per_photo >= 0,
            "the least score must be in [0, 1), and the limits on detections not negative");
    require(nms_iou >= 0 && nms_iou <= 1, "an NMS overlap of ", nms_iou, " is not an IoU");
  }

  void fields(auto&& visit) {
    visit("least_score", least_score);
    visit("nms_iou", nms_iou);
    visit("most_per_level", most_per_level);
    visit("most_per_photo", most_per_photo);
  }
};

/// Each image's candidates in one pixel, in any order.
template <class G>
struct Candidates {
  Tensor<G, Detection> boxes;
  Tensor<G, float> scores;

  Candidates(G& graph, const std::string& name, int batch, Index count)
      : boxes(graph.template tensor<Detection>(name + ".candidates", {batch, static_cast<int>(count)})),
        scores(graph.template tensor<float>(name + ".scores", boxes.shape)) {}
};

namespace ops {

struct Suppress {
  Value<Detection> candidates;
  Value<float> scores;
  float least_score, nms_iou;
  Value<Detection> kept;
  Value<int> kept_counts;

  void forward(auto& s) const {
    const Shape& lists = scores.shape;
    int* order = s.template scratch<int>(lists.elements());
    int* counts = s.template scratch<int>(lists.batch);
    s.launch(math::TopK<float>{lists, s.read(scores), least_score, lists.channels, order, counts});
    s.launch(math::Nms{lists.batch, lists.channels, s.read(candidates), order, counts, nms_iou, kept.shape.channels,
                       s.write(kept), s.write(kept_counts)});
  }
};

}  // namespace ops

/// Of the candidates that score above `least_score`, best first.
template <class G>
Detections<G> suppress(const std::string& name, const Candidates<G>& candidates, float least_score,
                       const SelectionRules& rules) {
  G& graph = *candidates.boxes.graph;
  const Shape& lists = candidates.scores.shape;
  const int capacity = rules.most_per_photo > 0 ? std::min(rules.most_per_photo, lists.channels) : lists.channels;
  const auto kept = Detections<G>::in(graph, name, lists.batch, capacity);
  graph.record({candidates.boxes.id, candidates.scores.id}, {kept.boxes.id, kept.counts.id},
               ops::Suppress{candidates.boxes, candidates.scores, least_score, static_cast<float>(rules.nms_iou),
                             kept.boxes, kept.counts});
  return kept;
}

}  // namespace pomona
