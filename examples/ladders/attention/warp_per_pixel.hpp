// Idea: a warp shares a pixel, so its lanes read adjacent channels. They add up their parts of the dot product with
// shuffles, which pass values from register to register.
// Limit: instructions. A load brings a lane only two bytes, and a pixel of 48 channels pays for five shuffles.
#pragma once

#include "ladders/attention/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::attention {

struct WarpPerPixel : Attention {
  static constexpr int warps = 8;
  static constexpr int threads = warps * warp_size;

  POMONA_DEVICE void operator()() const {
    const Index pixel = Index{block_index()} * warps + thread_index() / warp_size;
    if (pixel >= shape.pixels()) return;  // A warp leaves together, so no shuffle lacks a lane.
    const int lane = thread_index() % warp_size;
    float logit = 0;
    for (int c = lane; c < shape.channels; c += warp_size) logit += w[c] * u(pixel, c);
    // Lanes swap and add, in ever more distant pairs, until each has the total.
    for (int distance = 1; distance < warp_size; distance *= 2) logit += shuffle_xor(logit, distance);
    const float gate = math::sigmoid(logit);
    for (int c = lane; c < shape.channels; c += warp_size) y[pixel * shape.channels + c] = Bf16(u(pixel, c) * gate);
  }
};

inline void warp_per_pixel(Workbench& gpu, const Attention& job) {
  gpu.launch(job.find_channel_gates());
  gpu.launch(one_block_each(divide_up<Index>(job.shape.pixels(), WarpPerPixel::warps), WarpPerPixel{job}));
}

}  // namespace ladders::attention
