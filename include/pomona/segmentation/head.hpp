// A segmentation head: class logits at the size of its input. Upsampling is left to the loss and the argmax.
#pragma once

#include "pomona/ops/fused_enlarging.hpp"
#include "pomona/segmentation/conv_block.hpp"

namespace pomona {

class SegmentationHead {
 public:
  SegmentationHead(const Scope& scope, int inputs, int width, int classes)
      : hidden_(scope / "hidden", inputs, width, 3),
        classify_(scope / "classify", {width, classes, 1, 1, uniform_by_fan_in(width), init::constant(0)}) {}

  template <class G>
  RealTensor<G> operator()(Tensor<G> x) const {
    return classify_.precisely(hidden_(x));
  }

  /// The best class of each pixel, at a larger size.
  template <class G>
  Labels<G> classes(Tensor<G> x, Extent size) const {
    const Tensor<G> hidden = hidden_(x);
    const Labels<G> labels = best_classes(classify_.precisely(hidden), size);
    if constexpr (FusingBackend<typename G::Backend>) offer_classes(hidden, classify_.parameters(), labels);
    return labels;
  }

 private:
  ConvBlock hidden_;
  Conv classify_;
};

}  // namespace pomona
