// The job: ATSS assignment, whose four steps pomona/math/atss_assignment.hpp states. The ladder is about the first: on
// each level, find the nine anchors that are nearest to each object. A tie goes to the lower index, so every rung must
// find the same nine, in the same order.
#pragma once

#include "ladders/ladder.hpp"
#include "pomona/math/atss_assignment.hpp"

namespace ladders {

struct Assignment {
  math::AnchorGrid grid;
  math::BatchObjects objects;
  math::AtssCandidates* candidates;  ///< [slot][level]: what each search finds.
  float* thresholds;
  math::AnchorTarget* targets;

  Index slots() const { return Index{grid.cells.batch} * objects.capacity; }
  Index searches() const { return slots() * grid.cells.levels; }

  /// Every rung ends with these two kernels, which do the other three steps.
  math::FindAtssThresholds find_thresholds() const {
    return {slots(), grid.cells.levels, objects, candidates, thresholds};
  }
  math::AssignAtssAnchors assign_anchors() const {
    return {grid.cells.pixels(), grid, objects, candidates, thresholds, targets};
  }

  static Ladder<Assignment> ladder();
};

}  // namespace ladders
