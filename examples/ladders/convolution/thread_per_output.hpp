// Idea: the definition, with a thread for each output.
// Limit: loads from global memory, two for each multiply-add. A warp's lanes read 32 different lines of the filter, so
// no two of those loads share a transaction.
#pragma once

#include "ladders/convolution/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::convolution {

struct ThreadPerOutput : Convolution {
  POMONA_DEVICE void operator()(Index i) const {
    const Shape& from = geometry.input;
    const Position corner = window_corner(geometry, geometry.output.position(i / geometry.output.channels));
    const Bf16* weights = filter + i % geometry.output.channels * line_length();
    float sum = 0;
    for (int y = corner.y; y < corner.y + geometry.kernel; ++y) {
      for (int x = corner.x; x < corner.x + geometry.kernel; ++x, weights += from.channels) {
        if (!from.extents[corner.level].contains(y, x)) continue;
        const Bf16* pixel = input + from.pixel(Position{corner.level, corner.image, y, x}) * from.channels;
        for (int c = 0; c < from.channels; ++c) sum += pixel[c] * weights[c];
      }
    }
    output[i] = Bf16(sum);
  }
};

inline void thread_per_output(Workbench& gpu, const Convolution& job) {
  gpu.launch(one_thread_each(job.geometry.output.elements(), ThreadPerOutput{job}));
}

}  // namespace ladders::convolution
