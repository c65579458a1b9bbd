// ATSS assignment: from a batch's labelled objects to a target for every anchor.
#pragma once

#include "pomona/math/atss_assignment.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {
namespace ops {

struct AtssAssign {
  math::AnchorGrid grid;
  LabelledPhotos labelled;
  Value<math::AnchorTarget> assigned;
  Value<math::AtssCandidates> candidates;
  Value<float> thresholds;

  void forward(auto& s) const {
    const math::BatchObjects objects = labelled.read(s);
    s.launch(math::FindAtssCandidates{candidates.shape.elements(), grid, objects, s.write(candidates)});
    s.launch(math::FindAtssThresholds{labelled.slots(), grid.cells.levels, objects, s.read(candidates),
                                      s.write(thresholds)});
    s.launch(math::AssignAtssAnchors{grid.cells.pixels(), grid, objects, s.read(candidates), s.read(thresholds),
                                     s.write(assigned)});
  }
};

}  // namespace ops

/// Its steps can be inspected, as the tensors "assignment.candidates" and "assignment.thresholds".
template <class G>
AnchorTargets<G> atss_assign(const math::AnchorGrid& grid, const Photos<G>& photos, const Objects<G>& objects) {
  require(grid.cells.channels == 1, "ATSS takes one anchor a cell");
  G& graph = *objects.targets.graph;
  const Shape slots = objects.targets.shape;
  const auto assigned = graph.template tensor<math::AnchorTarget>("assignment", grid.cells);
  const auto candidates = graph.template tensor<math::AtssCandidates>(
      "assignment.candidates", Shape::matrix(static_cast<int>(slots.elements()), grid.cells.levels));
  const auto thresholds = graph.template tensor<float>("assignment.thresholds", slots);
  graph.record({}, {assigned.id, candidates.id, thresholds.id},
               ops::AtssAssign{grid, {photos, objects}, assigned, candidates, thresholds});
  return assigned;
}

}  // namespace pomona
