// Assignment by fixed IoU thresholds, of anchors and of proposals.
#pragma once

#include "pomona/math/max_iou_assignment.hpp"
#include "pomona/math/softmax.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {
namespace ops {

struct AssignAnchorsByIou {
  math::AnchorGrid grid;
  math::MaxIouRules rules;
  LabelledPhotos labelled;
  Value<math::AnchorTarget> assigned;

  void forward(auto& s) const {
    const int per_object = grid.cells.levels * grid.cells.channels;
    auto* partial = s.template scratch<float>(labelled.slots() * per_object);
    auto* best = s.template scratch<float>(labelled.slots());
    s.launch(math::FindBestAnchorIous{labelled.slots() * per_object, grid, rules, labelled.read(s), partial});
    s.launch(math::LargestOfRows<float>{labelled.slots(), per_object, partial, best});
    s.launch(math::AssignAnchorsByIou{grid.cells.elements(), grid, rules, labelled.read(s), best, s.write(assigned)});
  }
};

struct AssignProposalsByIou {
  math::MaxIouRules rules;
  LabelledPhotos labelled;
  Value<Detection> proposals;
  Value<int> counts;
  Value<math::AnchorTarget> assigned;

  void forward(auto& s) const {
    s.launch(math::AssignProposalsByIou{assigned.shape.elements(), rules, labelled.read(s), proposals.shape.channels,
                                        s.read(proposals), s.read(counts), s.write(assigned)});
  }
};

}  // namespace ops

template <class G>
AnchorTargets<G> max_iou_assign(const math::AnchorGrid& grid, const math::MaxIouRules& rules, const Photos<G>& photos,
                                const Objects<G>& objects) {
  G& graph = *objects.targets.graph;
  const auto assigned = graph.template tensor<math::AnchorTarget>("assignment", grid.cells);
  graph.record({}, {assigned.id}, ops::AssignAnchorsByIou{grid, rules, {photos, objects}, assigned});
  return assigned;
}

/// The objects themselves are added as proposals.
template <class G>
AnchorTargets<G> max_iou_assign(const Detections<G>& proposals, float threshold, const Photos<G>& photos,
                                const Objects<G>& objects) {
  G& graph = *objects.targets.graph;
  const Shape lists{photos.rgb.shape.batch, objects.targets.shape.channels + proposals.capacity()};
  const auto assigned = graph.template tensor<math::AnchorTarget>(proposals.boxes.name() + ".assignment", lists);
  graph.record({proposals.boxes.id, proposals.counts.id}, {assigned.id},
               ops::AssignProposalsByIou{
                   {threshold, threshold}, {photos, objects}, proposals.boxes, proposals.counts, assigned});
  return assigned;
}

}  // namespace pomona
