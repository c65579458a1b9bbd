// Idea: one kernel for each step of the formula, as a framework runs it op by op.
// Limit: memory. u is written once and read twice, which is 12 of the 16 bytes moved for each element.
#pragma once

#include "ladders/attention/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::attention {

struct GateChannels : Attention {
  float* stored_u;

  POMONA_DEVICE void operator()(Index i) const {
    stored_u[i] = u(i / shape.channels, static_cast<int>(i % shape.channels));
  }
};

struct FindPixelGates : Attention {
  const float* stored_u;
  float* pixel_gates;

  POMONA_DEVICE void operator()(Index pixel) const {
    float logit = 0;
    for (int c = 0; c < shape.channels; ++c) logit += w[c] * stored_u[pixel * shape.channels + c];
    pixel_gates[pixel] = math::sigmoid(logit);
  }
};

struct GatePixels : Attention {
  const float* stored_u;
  const float* pixel_gates;

  POMONA_DEVICE void operator()(Index i) const { y[i] = Bf16(stored_u[i] * pixel_gates[i / shape.channels]); }
};

inline void stored_steps(Workbench& gpu, const Attention& job) {
  auto* u = gpu.blank<float>(job.shape.elements());
  auto* pixel_gates = gpu.blank<float>(job.shape.pixels());
  gpu.launch(job.find_channel_gates());
  gpu.launch(one_thread_each(job.shape.elements(), GateChannels{job, u}));
  gpu.launch(one_thread_each(job.shape.pixels(), FindPixelGates{job, u, pixel_gates}));
  gpu.launch(one_thread_each(job.shape.elements(), GatePixels{job, u, pixel_gates}));
}

}  // namespace ladders::attention
