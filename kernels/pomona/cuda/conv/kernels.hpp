// Every dense convolution kernel, and the step from a plan to its launch.
#pragma once

#include "pomona/cuda/conv/convolve.hpp"
#include "pomona/cuda/conv/filter_gradient.hpp"
#include "pomona/cuda/conv/fp32.hpp"
#include "pomona/cuda/conv/narrow.hpp"
#include "pomona/cuda/conv/pack_filter.hpp"
#include "pomona/cuda/stream.hpp"

namespace pomona::cuda {

template <class Out>
void check_extras(const math::Convolve<Bf16, float, Out>& kernel) {
  const auto& extras = kernel.extras;
  const Shape& destination = kernel.gather.destination();
  require((kernel.gather.forward() && destination.levels == 1) || !(extras.coarse || extras.shortcut.source),
          "only a forward convolution over one level takes a coarse map or a shortcut");
  require(!extras.shortcut.source || extras.shortcut.geometry.output == destination,
          "a convolution's shortcut must make ", destination);
  require(!extras.coarse || !extras.relu_output, "a convolution cannot take both a coarse map and a ReLU's output");
  require(!extras.moments || ConvPhase::count(kernel.gather) == 1, "a strided input gradient has no moments");
}

template <class Out>
void enqueue(const Stream& stream, const Planned<math::Convolve<Bf16, float, Out>>& planned) {
  const math::Convolve<Bf16, float, Out>& kernel = planned.kernel;
  check_extras(kernel);
  require(suits(planned.plan.tile, ConvProblem::of(kernel)), "this tile does not suit a convolution of ",
          kernel.gather.source());
  for (int phase = 0; phase < ConvPhase::count(kernel.gather); phase += ConvWork<Out>::most_phases) {
    const ConvWork<Out> work(kernel, planned.plan, phase);
    with_tile(planned.plan.tile, [&]<Tile tile>() {
      if constexpr (tile.method == Method::mma_by_tap) {
        stream.launch(tile_grid(tile, ConvProblem::of(kernel)).count(), NarrowBlock<tile, Out>(kernel));
      } else {
        stream.launch(work.jobs.count(), ConvolveBlock<tile, Out>(work));
      }
    });
  }
}

template <class Out>
void enqueue(const Stream& stream, const math::Convolve<Bf16, float, Out>& kernel) {
  const bool may_split = kernel.extras.partials && kernel.extras.arrivals;
  const ConvPlan plan = plan_convolution(ConvProblem::of(kernel), Gpu{TileSet::portable, stream.multiprocessors()},
                                         may_split ? convolution_workspace(kernel.gather) : math::ConvWorkspace{});
  enqueue(stream, Planned<math::Convolve<Bf16, float, Out>>{kernel, plan});
}

template <class Real>
void enqueue(const Stream& stream, const Planned<math::FilterGradient<Bf16, Real>>& planned) {
  const math::ConvGeometry& geometry = planned.kernel.geometry;
  require(suits(planned.plan.tile, geometry), "this tile does not suit the filter gradient of ", geometry.input);
  const Jobs jobs(tile_grid(planned.plan.tile, geometry), ConvPlan{planned.plan.tile, planned.plan.splits});
  with_tile(planned.plan.tile, [&]<Tile tile>() {
    if constexpr (tile.method != Method::mma_by_tap) {
      stream.launch(jobs.count(), FilterGradientBlock<tile>(planned.kernel, jobs));
    }
  });
}

template <class Real>
void enqueue(const Stream& stream, const math::FilterGradient<Bf16, Real>& kernel) {
  const ConvPlan plan = plan_filter_gradient(kernel.geometry, Gpu{TileSet::portable, stream.multiprocessors()});
  enqueue(stream, Planned<math::FilterGradient<Bf16, Real>>{kernel, plan});
}

}  // namespace pomona::cuda
