// From a box head's outputs to moved regions, and to detections. No gradient flows through either.
#pragma once

#include "pomona/math/decode.hpp"
#include "pomona/ops/suppress.hpp"

namespace pomona {
namespace ops {

template <class Real>
struct RegionDeltas {
  Value<Detection> regions;
  Value<int> counts;
  math::DeltaCoder coder;
  Value<Real> deltas;
  Value<Extent> photo_sizes;

  math::RegionDeltas<Real> read(auto& s) const {
    return {regions.shape.channels,    s.read(regions), s.read(counts),     coder,
            deltas.shape.channels / 4, s.read(deltas),  s.read(photo_sizes)};
  }
};

template <class Real>
struct RefineRegions {
  RegionDeltas<Real> source;
  Value<Detection> refined;

  void forward(auto& s) const {
    s.launch(math::RefineRegions<Real>{refined.shape.elements(), source.read(s), s.write(refined)});
  }
};

template <class Real>
struct DecodeRegions {
  RegionDeltas<Real> source;
  Value<Real> log_probabilities;
  Value<Detection> candidates;
  Value<float> scores;

  void forward(auto& s) const {
    s.launch(math::DecodeRegions<Real>{scores.shape.elements(), source.read(s), log_probabilities.shape.channels - 1,
                                       s.read(log_probabilities), s.write(candidates), s.write(scores)});
  }
};

}  // namespace ops

/// `deltas` has one set for all classes.
template <class G>
Detections<G> refine_regions(const Detections<G>& regions, RealTensor<G> deltas, const math::DeltaCoder& coder,
                             const Photos<G>& photos) {
  require(deltas.shape == regions.as_pixels(4), deltas.name(), ": expected four deltas for each region");
  G& graph = *deltas.graph;
  const auto refined = graph.template tensor<Detection>(deltas.name() + ".refined", regions.boxes.shape);
  graph.record(
      {regions.boxes.id, regions.counts.id, deltas.id}, {refined.id},
      ops::RefineRegions<typename G::Real>{{regions.boxes, regions.counts, coder, deltas, photos.sizes}, refined});
  return {refined, regions.counts};
}

/// Each region is a candidate for every class. The last of its `log_probabilities` is the background's.
template <class G>
Detections<G> decode_regions(const Detections<G>& regions, RealTensor<G> log_probabilities, RealTensor<G> deltas,
                             const math::DeltaCoder& coder, const Photos<G>& photos, const SelectionRules& rules) {
  const int classes = log_probabilities.shape.channels - 1;
  require(log_probabilities.shape == regions.as_pixels(classes + 1) &&
              (deltas.shape == regions.as_pixels(4) || deltas.shape == regions.as_pixels(4 * classes)),
          deltas.name(), ": these outputs do not fit the regions");
  G& graph = *deltas.graph;
  const Candidates<G> candidates(graph, "detections", deltas.shape.batch, Index{regions.capacity()} * classes);
  graph.record({regions.boxes.id, regions.counts.id, log_probabilities.id, deltas.id},
               {candidates.boxes.id, candidates.scores.id},
               ops::DecodeRegions<typename G::Real>{{regions.boxes, regions.counts, coder, deltas, photos.sizes},
                                                    log_probabilities,
                                                    candidates.boxes,
                                                    candidates.scores});
  return suppress("detections", candidates, static_cast<float>(rules.least_score), rules);
}

}  // namespace pomona
