// A segmentation head: class logits at the size of its input. Upsampling is left to the loss and the argmax.
#pragma once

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

 private:
  ConvBlock hidden_;
  Conv classify_;
};

}  // namespace pomona
