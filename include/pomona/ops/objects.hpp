// Lists of boxes in a graph: the labelled objects, what assignment makes of them, and what a model finds.
#pragma once

#include "pomona/math/anchors.hpp"
#include "pomona/ops/photos.hpp"

namespace pomona {

/// The labelled objects of a batch of photos, with room for `capacity` in each.
template <class G>
struct Objects {
  Tensor<G, Target> targets;
  Tensor<G, math::BatchObjects::Counts> counts;
  /// Decides what samplers choose: a seed, and where these images start among those of all processes.
  Tensor<G, std::uint64_t> seed;

  Objects(G& graph, int batch, int capacity)
      : targets(graph.template input<Target>("objects", Shape::matrix(batch, capacity))),
        counts(graph.template input<math::BatchObjects::Counts>("object counts", Shape::vector(batch))),
        seed(graph.template input<std::uint64_t>("seed", Shape::vector(2))) {}
};

template <class G>
using AnchorTargets = Tensor<G, math::AnchorTarget>;

/// Row i of `boxes` starts with `counts[i]` boxes on the resized photo.
template <class G>
struct Detections {
  Tensor<G, Detection> boxes;
  Tensor<G, int> counts;

  static Detections in(G& graph, const std::string& name, int batch, int capacity) {
    return {graph.template tensor<Detection>(name, Shape::matrix(batch, capacity)),
            graph.template tensor<int>(name + ".counts", Shape::vector(batch))};
  }

  int capacity() const { return boxes.shape.channels; }
  /// One pixel for each box, as a box head sees them.
  Shape as_pixels(int channels) const { return Shape::map(counts.shape.channels, {1, capacity()}, channels); }
};

namespace ops {

/// What every assigner reads. These are a graph's inputs, so they need not be listed as an op's.
struct LabelledPhotos {
  Value<Target> targets;
  Value<math::BatchObjects::Counts> counts;
  Value<Extent> sizes;

  template <class G>
  LabelledPhotos(const Photos<G>& photos, const Objects<G>& objects)
      : targets(objects.targets), counts(objects.counts), sizes(photos.sizes) {}

  Index slots() const { return targets.shape.elements(); }
  math::BatchObjects read(auto& s) const {
    return {targets.shape.channels, s.read(targets), s.read(counts), s.read(sizes)};
  }
};

}  // namespace ops
}  // namespace pomona
