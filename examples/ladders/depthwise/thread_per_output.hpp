// Idea: the definition, with a thread for each output. Channels run fastest, so a warp's loads are already adjacent.
// Limit: instructions. A thread works out an address, and checks it, for every two bytes of input.
#pragma once

#include "ladders/convolution/operands.hpp"
#include "ladders/depthwise/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::depthwise {

struct ThreadPerOutput : Depthwise {
  POMONA_DEVICE void operator()(Index i) const {
    const Shape& from = geometry.input;
    const Index channel = i % from.channels;
    const Position corner = window_corner(geometry, geometry.output.position(i / from.channels));
    Index tap = 0;
    float sum = 0;
    for (int y = corner.y; y < corner.y + geometry.kernel; ++y) {
      for (int x = corner.x; x < corner.x + geometry.kernel; ++x, ++tap) {
        if (!from.extents[corner.level].contains(y, x)) continue;
        const Index pixel = from.pixel(Position{corner.level, corner.image, y, x});
        sum += input[pixel * from.channels + channel] * filter[tap * from.channels + channel];
      }
    }
    output[i] = Bf16(sum);
  }
};

inline void thread_per_output(Workbench& gpu, const Depthwise& job) {
  gpu.launch(one_thread_each(job.geometry.output.elements(), ThreadPerOutput{job}));
}

}  // namespace ladders::depthwise
