// FSAF's assignment, with its choice of each object's level from the network's own outputs.
#pragma once

#include "pomona/math/fsaf_assignment.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {
namespace ops {

template <class Real>
struct FsafAssign {
  math::AnchorGrid grid;
  LabelledPhotos labelled;
  Value<Real> class_logits, distances;
  Value<math::AnchorTarget> assigned;
  Value<std::uint8_t> excused;
  Value<Real> level_losses;

  void forward(auto& s) const {
    const math::BatchObjects objects = labelled.read(s);
    const int classes = class_logits.shape.channels;
    s.launch(
        math::AssignCentreRegions{grid.cells.pixels(), grid, objects, classes, s.write(assigned), s.write(excused)});
    s.launch(math::FindLevelLosses<Real>{level_losses.shape.elements(),
                                         grid,
                                         objects,
                                         {classes},
                                         s.read(assigned),
                                         s.read(excused),
                                         s.read(class_logits),
                                         s.read(distances),
                                         s.write(level_losses)});
    s.launch(math::KeepBestLevels<Real>{grid.cells.pixels(), grid, objects.capacity, classes, s.read(level_losses),
                                        s.write(assigned), s.write(excused)});
  }
};

}  // namespace ops

template <class G>
struct FsafTargets {
  AnchorTargets<G> targets;
  /// Non-zero for each class logit that carries no loss.
  Tensor<G, std::uint8_t> excused;
};

/// What decides each object's level can be inspected, as the tensor "assignment.level_losses".
template <class G>
FsafTargets<G> fsaf_assign(const math::AnchorGrid& grid, RealTensor<G> class_logits, RealTensor<G> distances,
                           const Photos<G>& photos, const Objects<G>& objects) {
  require(class_logits.shape.with_channels(1) == grid.cells && distances.shape == grid.cells.with_channels(4),
          "FSAF takes one anchor a cell, and outputs on the same cells");
  G& graph = *class_logits.graph;
  const auto assigned = graph.template tensor<math::AnchorTarget>("assignment", grid.cells);
  const auto excused = graph.template tensor<std::uint8_t>("assignment.excused", class_logits.shape);
  const auto level_losses = graph.template tensor<typename G::Real>(
      "assignment.level_losses", Shape::matrix(static_cast<int>(objects.targets.shape.elements()), grid.cells.levels));
  graph.record({class_logits.id, distances.id}, {assigned.id, excused.id, level_losses.id},
               ops::FsafAssign<typename G::Real>{
                   grid, {photos, objects}, class_logits, distances, assigned, excused, level_losses});
  return {assigned, excused};
}

}  // namespace pomona
