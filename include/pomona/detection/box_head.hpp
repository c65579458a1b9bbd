// The second stage of R-CNN: each region's pooled features pass two hidden layers, to class logits and deltas.
#pragma once

#include "pomona/layers/concepts.hpp"
#include "pomona/layers/linear.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/ops/roi_align.hpp"

namespace pomona {

template <class G>
struct BoxOutputs {
  /// The background's logit is last.
  RealTensor<G> class_logits, deltas;
};

class BoxHead {
 public:
  struct Options {
    int hidden, classes;
    /// One set of deltas for each class, or one for all.
    int delta_sets;
  };

  BoxHead(const Scope& scope, PyramidLayout pyramid, const Options& options)
      : finest_stride_(pyramid.finest_stride),
        first_(scope / "shared_fcs.0",
               {bins * pyramid.width, options.hidden, init::xavier(bins * pyramid.width, options.hidden), bins}),
        second_(scope / "shared_fcs.1", {options.hidden, options.hidden, init::xavier(options.hidden, options.hidden)}),
        classify_(scope / "fc_cls", {options.hidden, options.classes + 1, init::normal(0.01)}),
        regress_(scope / "fc_reg", {options.hidden, 4 * options.delta_sets, init::normal(0.001)}) {}

  template <class G>
  BoxOutputs<G> operator()(Tensor<G> pyramid, const Detections<G>& regions) const {
    const Tensor<G> hidden = relu(second_(relu(first_(roi_align(pyramid, finest_stride_, regions)))));
    return {classify_.precisely(hidden), regress_.precisely(hidden)};
  }

 private:
  static constexpr int bins = math::roi_bins * math::roi_bins;

  int finest_stride_;
  Linear first_, second_, classify_, regress_;
};

}  // namespace pomona
