// ATSS assignment: from a batch's labelled objects to a target for every anchor.
#pragma once

#include "pomona/math/atss_assignment.hpp"
#include "pomona/ops/objects.hpp"
#include "pomona/ops/photos.hpp"

namespace pomona {
namespace ops {

template <class Real>
struct AtssAssign {
  math::AnchorGrid grid;
  Value<Target> targets;
  Value<int> counts;
  Value<Extent> photo_sizes;
  Value<math::AnchorTarget<Real>> assigned;
  Value<math::AtssCandidates<Real>> candidates;
  Value<Real> thresholds;

  void forward(auto& s) const {
    const math::BatchObjects objects{targets.shape.channels, s.read(targets), s.read(counts), s.read(photo_sizes)};
    s.launch(math::FindAtssCandidates<Real>{candidates.shape.elements(), grid, objects, s.write(candidates)});
    s.launch(math::FindAtssThresholds<Real>{thresholds.shape.elements(), grid.cells.levels, objects, s.read(candidates),
                                            s.write(thresholds)});
    s.launch(math::AssignAtssAnchors<Real>{grid.cells.pixels(), grid, objects, s.read(candidates), s.read(thresholds),
                                           s.write(assigned)});
  }
};

}  // namespace ops

/// Its steps can be inspected, as the tensors "assignment.candidates" and "assignment.thresholds".
template <class G>
AnchorTargets<G> atss_assign(const math::AnchorGrid& grid, const Photos<G>& photos, const Objects<G>& objects) {
  using Real = typename G::Real;
  G& graph = *objects.targets.graph;
  const Shape slots = objects.targets.shape;
  const auto assigned = graph.template tensor<math::AnchorTarget<Real>>("assignment", grid.cells.with_channels(1));
  const auto candidates = graph.template tensor<math::AtssCandidates<Real>>(
      "assignment.candidates", Shape::matrix(static_cast<int>(slots.elements()), grid.cells.levels));
  const auto thresholds = graph.template tensor<Real>("assignment.thresholds", slots);
  graph.record(
      {objects.targets.id, objects.counts.id, photos.sizes.id}, {assigned.id, candidates.id, thresholds.id},
      ops::AtssAssign<Real>{grid, objects.targets, objects.counts, photos.sizes, assigned, candidates, thresholds});
  return assigned;
}

}  // namespace pomona
