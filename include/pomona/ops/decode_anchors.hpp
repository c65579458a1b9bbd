// From a dense head's outputs to detections, in mmdetection's order: the best class scores of each level, decoding and
// clipping, the product with any centerness, then suppression over all levels.
#pragma once

#include <cmath>

#include "pomona/math/decode.hpp"
#include "pomona/ops/suppress.hpp"

namespace pomona {

/// The channels run over a cell's anchors, and within each over classes or deltas.
template <class G>
struct DenseOutputs {
  RealTensor<G> class_logits, deltas;
  std::optional<RealTensor<G>> centerness_logits;
};

namespace ops {

template <class Real, class Coder>
struct DecodeAnchors {
  math::AnchorGrid grid;
  Coder coder;
  bool level_as_label;
  double least_score;
  Value<Real> class_logits, deltas;
  std::optional<Value<Real>> centerness_logits;
  Value<Extent> photo_sizes;
  Value<Detection> candidates;
  Value<float> scores;

  void forward(auto& s) const {
    const Shape& scored = class_logits.shape;
    const int per_level = scores.shape.channels / scored.levels;
    const auto least_logit = static_cast<Real>(std::log(least_score / (1 - least_score)));
    int* chosen = s.template scratch<int>(scores.shape.elements());
    int* counts = s.template scratch<int>(scored.planes());
    s.launch(math::TopK<Real>{scored, s.read(class_logits), least_logit, per_level, chosen, counts});
    s.launch(math::DecodeAnchors<Real, Coder>{scores.shape.elements(), grid, coder,
                                              scored.channels / grid.cells.channels, level_as_label, per_level, chosen,
                                              counts, s.read(class_logits), s.read(deltas), s.read(centerness_logits),
                                              s.read(photo_sizes), s.write(candidates), s.write(scores)});
  }
};

}  // namespace ops

enum class Suppression { within_class, within_level };

template <class G, class Coder>
Detections<G> decode_anchors(const std::string& name, const DenseOutputs<G>& head, const math::AnchorGrid& grid,
                             const Coder& coder, const Photos<G>& photos, const SelectionRules& rules,
                             Suppression suppression = Suppression::within_class) {
  rules.validate();
  G& graph = *photos.sizes.graph;
  const Shape& scored = head.class_logits.shape;
  const Index finest = scored.extents[0].area();
  const Index wanted = rules.most_per_level > 0 ? rules.most_per_level : finest * grid.cells.channels;
  const Candidates<G> candidates(graph, name, scored.batch, std::min(wanted, finest * scored.channels) * scored.levels);
  std::vector inputs{head.class_logits.id, head.deltas.id};
  if (head.centerness_logits) inputs.push_back(head.centerness_logits->id);
  graph.record(inputs, {candidates.boxes.id, candidates.scores.id},
               ops::DecodeAnchors<typename G::Real, Coder>{
                   grid, coder, suppression == Suppression::within_level, rules.least_score, head.class_logits,
                   head.deltas, head.centerness_logits, photos.sizes, candidates.boxes, candidates.scores});
  return suppress(name, candidates, math::no_score, rules);
}

}  // namespace pomona
