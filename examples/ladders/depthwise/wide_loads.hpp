// Idea: a thread takes four channels, so one address and one load serve four outputs. This is the library's `pixels`
// traversal: `at` is a pixel and some channels, and reads and writes them as one value.
// Limit: the L1 cache. Each input is loaded again by every window that covers it.
#pragma once

#include "ladders/convolution/operands.hpp"
#include "ladders/depthwise/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::depthwise {

struct WideLoads : Depthwise {
  static constexpr auto traversal = math::Traversal::pixels;
  static constexpr int most_lanes = 4;
  Shape shape;

  template <class At>
  POMONA_DEVICE void operator()(At at) const {
    const Shape& from = geometry.input;
    const Position corner = window_corner(geometry, at);
    Index tap = 0;
    typename At::Value sum(0);
    for (int y = corner.y; y < corner.y + geometry.kernel; ++y) {
      for (int x = corner.x; x < corner.x + geometry.kernel; ++x, ++tap) {
        if (!from.extents[corner.level].contains(y, x)) continue;
        sum += at.read(input, from.pixel(Position{corner.level, corner.image, y, x})) * at.read(filter, tap);
      }
    }
    at.write(output, sum);
  }
};

inline void wide_loads(Workbench& gpu, const Depthwise& job) { gpu.launch(WideLoads{job, job.geometry.output}); }

}  // namespace ladders::depthwise
