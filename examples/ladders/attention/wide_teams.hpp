// Idea: a lane loads eight channels at once, and a pixel's team is only as large as that needs. For 48 channels it is
// eight lanes and three shuffles, and a warp takes four pixels. The pixels' gates are stored, as training needs them.
// Limit: launches. A small map takes about as long to start on as to gate.
//
// Read the functors in pomona/math/attention.hpp, and SumOverChannels in pomona/cuda/traversals.hpp.
#pragma once

#include "ladders/attention/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::attention {

/// The library's two functors that pass over the map.
struct Passes {
  math::SpatialGates<Bf16, float> find_pixel_gates;
  math::ApplyGates<Bf16, float> apply_gates;

  static Passes of(Workbench& gpu, const Attention& job) {
    const math::ChannelGated<Bf16, float> u{job.x, job.channel_gates};
    auto* pixel_gates = gpu.blank<float>(job.shape.pixels());
    return {{job.shape, u, job.w, pixel_gates}, {job.shape, u, pixel_gates, job.y}};
  }
};

inline void wide_teams(Workbench& gpu, const Attention& job) {
  const Passes passes = Passes::of(gpu, job);
  gpu.launch(job.find_channel_gates());
  gpu.launch(passes.find_pixel_gates);
  gpu.launch(passes.apply_gates);
}

}  // namespace ladders::attention
