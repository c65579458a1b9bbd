// The job: a convolution's forward pass, on bf16 maps with fp32 sums.
//     output[pixel][k] = the sum of input[pixel under the window][c] * filter[k][window row][window column][c]
#pragma once

#include "ladders/ladder.hpp"

namespace ladders {

struct Convolution {
  math::ConvGeometry geometry;
  const Bf16* input;
  const Bf16* filter;  ///< As the back end packs it: each output channel's weights are padded with zeros to a line.
  Bf16* output;

  POMONA_HD int line_length() const { return round_up(geometry.patch_size(), int{cuda::step_depth}); }

  /// The rungs that use tiles load 8 channels at once.
  static bool suits(const math::ConvGeometry& geometry) { return geometry.input.channels % cuda::piece_size == 0; }
  static Ladder<Convolution> ladder();
};

/// The top left of an output's window, which may lie in the padding.
POMONA_HD Position window_corner(const math::ConvGeometry& geometry, Position output) {
  return Position{output.level, output.image, output.y * geometry.stride - geometry.padding(),
                  output.x * geometry.stride - geometry.padding()};
}

}  // namespace ladders
