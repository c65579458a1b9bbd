// The job: the segmenter's two attention gates, forward.
//     u = x * sigmoid(logits)       one gate for each image and channel
//     y = u * sigmoid(w . u)        one gate for each pixel
// There is almost no arithmetic, so the aim is to move few bytes, in few transactions.
#pragma once

#include "ladders/ladder.hpp"
#include "pomona/math/attention.hpp"

namespace ladders {

struct Attention {
  Shape shape;  ///< Of x and y, with one level.
  const Bf16* x;
  const Bf16* logits;
  const float* w;
  float* channel_gates;  ///< [image][channel]
  Bf16* y;

  /// Every rung starts with this kernel, which is tiny.
  math::ChannelGates<Bf16, float> find_channel_gates() const {
    return {Index{shape.batch} * shape.channels, logits, channel_gates};
  }

  POMONA_HD float u(Index pixel, int channel) const {
    const Index image = static_cast<int>(pixel) / static_cast<int>(shape.extents[0].area());
    return x[pixel * shape.channels + channel] * channel_gates[image * shape.channels + channel];
  }

  static Ladder<Attention> ladder();
};

}  // namespace ladders
