// From a dense head's outputs to detections, in mmdetection's order: the best class scores of each level, decoding and
// clipping, the product with centerness, then non-maximum suppression over all levels.
#pragma once

#include <cmath>

#include "pomona/math/decode.hpp"
#include "pomona/math/selection.hpp"
#include "pomona/ops/photos.hpp"

namespace pomona {

struct SelectionRules {
  /// Class scores must be above this.
  double least_score = 0.05;
  double nms_iou = 0.6;
  /// 0 allows as many as the finest level has anchors.
  int most_per_level = 0;
  /// 0 keeps all that survive.
  int most_per_photo = 0;

  static SelectionRules mmdetection() { return {.most_per_level = 1000, .most_per_photo = 100}; }

  void validate() const {
    require(least_score >= 0 && least_score < 1 && most_per_level >= 0 && most_per_photo >= 0,
            "the least score must be in [0, 1), and the limits on detections not negative");
  }

  void fields(auto&& visit) {
    visit("least_score", least_score);
    visit("nms_iou", nms_iou);
    visit("most_per_level", most_per_level);
    visit("most_per_photo", most_per_photo);
  }
};

template <class G>
struct DenseOutputs {
  RealTensor<G> class_logits, deltas, centerness_logits;
};

/// Row i of `boxes` starts with `counts[i]` detections, best first, on the resized photo.
template <class G>
struct Detections {
  Tensor<G, Detection> boxes;
  Tensor<G, int> counts;
};

namespace ops {

template <class Real>
struct SelectDetections {
  math::AnchorGrid grid;
  math::DeltaCoder coder;
  SelectionRules rules;
  Value<Real> class_logits, deltas, centerness_logits;
  Value<Extent> photo_sizes;
  Value<Detection> kept;
  Value<int> kept_counts;

  void forward(auto& s) const {
    using Decode = math::DecodeCandidates<Real>;
    const Shape& scored = class_logits.shape;
    const int per_image = rules.most_per_level * scored.levels;
    const Index places = Index{per_image} * scored.batch;

    const auto least_logit = static_cast<Real>(std::log(rules.least_score / (1 - rules.least_score)));
    int* chosen = s.template scratch<int>(places);
    int* chosen_counts = s.template scratch<int>(scored.planes());
    s.launch(math::TopK<Real>{scored, s.read(class_logits), least_logit, rules.most_per_level, chosen, chosen_counts});

    auto* candidates = s.template scratch<Detection>(places);
    auto* scores = s.template scratch<float>(places);
    s.launch(Decode{places, grid, coder, scored.channels, rules.most_per_level, chosen, chosen_counts,
                    s.read(class_logits), s.read(deltas), s.read(centerness_logits), s.read(photo_sizes), candidates,
                    scores});

    int* order = s.template scratch<int>(places);
    int* counts = s.template scratch<int>(scored.batch);
    s.launch(math::TopK<float>{{scored.batch, per_image}, scores, Decode::absent, per_image, order, counts});
    s.launch(math::Nms{scored.batch, per_image, candidates, order, counts, static_cast<float>(rules.nms_iou),
                       rules.most_per_photo, s.write(kept), s.write(kept_counts)});
  }
};

}  // namespace ops

template <class G>
Detections<G> select_detections(const DenseOutputs<G>& head, const math::AnchorGrid& grid,
                                const math::DeltaCoder& coder, const Photos<G>& photos, SelectionRules rules) {
  rules.validate();
  G& graph = *photos.sizes.graph;
  const Shape& scored = head.class_logits.shape;
  const Index finest = scored.extents[0].area();
  const auto limited = [](int wanted, Index usual, Index most) {
    return static_cast<int>(std::min(wanted > 0 ? wanted : usual, most));
  };
  rules.most_per_level = limited(rules.most_per_level, finest, finest * scored.channels);
  const Index candidates = Index{rules.most_per_level} * scored.levels;
  rules.most_per_photo = limited(rules.most_per_photo, candidates, candidates);

  const auto boxes = graph.template tensor<Detection>("detections", Shape::matrix(scored.batch, rules.most_per_photo));
  const auto counts = graph.template tensor<int>("detection counts", Shape::vector(scored.batch));
  graph.record({head.class_logits.id, head.deltas.id, head.centerness_logits.id, photos.sizes.id},
               {boxes.id, counts.id},
               ops::SelectDetections<typename G::Real>{grid, coder, rules, head.class_logits, head.deltas,
                                                       head.centerness_logits, photos.sizes, boxes, counts});
  return {graph.keep(boxes), graph.keep(counts)};
}

}  // namespace pomona
