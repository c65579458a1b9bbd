// Samplers: which of an image's positives and negatives carry a loss.
#pragma once

#include "pomona/math/sampling.hpp"
#include "pomona/math/selection.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {
namespace ops {

struct Sampler {
  math::SamplingRules rules;
  Value<std::uint64_t> seed;
  Value<math::AnchorTarget> targets, sampled;

  math::Samples choose(auto& s) const {
    const Shape& shape = targets.shape;
    const Shape rows{2 * shape.batch, static_cast<int>(shape.elements() / shape.batch)};
    auto* priorities = s.template scratch<float>(rows.elements());
    int* best = s.template scratch<int>(2 * places());
    int* found = s.template scratch<int>(rows.batch);
    s.launch(math::DrawPriorities{shape.elements(), shape, rules, s.read(seed), s.read(targets), priorities});
    s.launch(math::TopK<float>{rows, priorities, math::DrawPriorities::absent, rules.samples, best, found});
    return {shape, rules, best, found};
  }

  Index places() const { return Index{targets.shape.batch} * rules.samples; }
};

struct SampleAnchors : Sampler {
  void forward(auto& s) const {
    s.launch(math::IgnoreAll{sampled.shape.elements(), s.write(sampled)});
    s.launch(math::ScatterSamples{places(), choose(s), s.read(targets), s.write(sampled)});
  }
};

struct SampleProposals : Sampler {
  Value<Detection> regions;
  Value<int> counts;

  void forward(auto& s) const {
    s.launch(
        math::GatherSamples{places(), choose(s), s.read(targets), s.write(sampled), s.write(regions), s.write(counts)});
  }
};

}  // namespace ops

/// The same anchors, with all that were not chosen ignored.
template <class G>
AnchorTargets<G> sample_anchors(AnchorTargets<G> targets, const math::SamplingRules& rules, const Objects<G>& objects) {
  require(!rules.balanced, "only proposals can be sampled in a balanced way");
  const auto sampled = targets.graph->template tensor<math::AnchorTarget>(targets.name() + ".sampled", targets.shape);
  targets.graph->record({targets.id}, {sampled.id}, ops::SampleAnchors{{rules, objects.seed, targets, sampled}});
  return sampled;
}

template <class G>
struct SampledProposals {
  Detections<G> regions;
  AnchorTargets<G> targets;
};

template <class G>
SampledProposals<G> sample_proposals(AnchorTargets<G> targets, const math::SamplingRules& rules,
                                     const Objects<G>& objects) {
  G& graph = *targets.graph;
  const auto regions = Detections<G>::in(graph, targets.name() + ".regions", targets.shape.batch, rules.samples);
  const auto sampled = graph.template tensor<math::AnchorTarget>(targets.name() + ".sampled", regions.as_pixels(1));
  graph.record({targets.id}, {sampled.id, regions.boxes.id, regions.counts.id},
               ops::SampleProposals{{rules, objects.seed, targets, sampled}, regions.boxes, regions.counts});
  return {regions, sampled};
}

}  // namespace pomona
