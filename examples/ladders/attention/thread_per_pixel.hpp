// Idea: fuse the steps. u costs one multiplication, which is less than a trip to memory, so it is computed twice and
// never stored.
// Limit: transactions. A warp's lanes are a whole pixel apart, so each uses 2 bytes of the 32 that it is sent.
#pragma once

#include "ladders/attention/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::attention {

struct ThreadPerPixel : Attention {
  POMONA_DEVICE void operator()(Index pixel) const {
    float logit = 0;
    for (int c = 0; c < shape.channels; ++c) logit += w[c] * u(pixel, c);
    const float gate = math::sigmoid(logit);
    for (int c = 0; c < shape.channels; ++c) y[pixel * shape.channels + c] = Bf16(u(pixel, c) * gate);
  }
};

inline void thread_per_pixel(Workbench& gpu, const Attention& job) {
  gpu.launch(job.find_channel_gates());
  gpu.launch(one_thread_each(job.shape.pixels(), ThreadPerPixel{job}));
}

}  // namespace ladders::attention
