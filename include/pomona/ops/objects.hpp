// Labels as a training graph holds them: per object, and, once assigned, per anchor.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/anchors.hpp"

namespace pomona {

/// The labelled objects of a batch of photos, with room for `capacity` in each.
template <class G>
struct Objects {
  Tensor<G, Target> targets;
  Tensor<G, int> counts;

  Objects(G& graph, int batch, int capacity)
      : targets(graph.template input<Target>("objects", Shape::matrix(batch, capacity))),
        counts(graph.template input<int>("object counts", Shape::vector(batch))) {}
};

template <class G>
using AnchorTargets = Tensor<G, math::AnchorTarget<typename G::Real>>;

}  // namespace pomona
