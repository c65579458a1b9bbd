// Every dense convolution kernel, and the step from a plan to its launch.
#pragma once

#include <cstdlib>
#include <string_view>

#include "pomona/cuda/conv/convolve.hpp"
#include "pomona/cuda/conv/filter_gradient.hpp"
#include "pomona/cuda/conv/fp32.hpp"
#include "pomona/cuda/conv/narrow.hpp"
#include "pomona/cuda/conv/narrow_gradients.hpp"
#include "pomona/cuda/conv/pack_filter.hpp"
#include "pomona/cuda/hopper/convolve.hpp"
#include "pomona/cuda/hopper/filter_gradient.hpp"
#include "pomona/cuda/stream.hpp"

namespace pomona::cuda {

inline TileSet chosen_tile_set() {
  const char* setting = std::getenv("POMONA_CUDA_TILES");
  const std::string_view name = setting ? setting : "confirmed";
  if (name == "portable") return TileSet::portable;
  if (name == "all") return TileSet::all;
  require(name == "confirmed", "POMONA_CUDA_TILES must be portable, confirmed or all, not ", name);
  return TileSet::confirmed;
}

/// `HopperBlock` is any one of the kernels that may be chosen. They are compiled together.
template <class HopperBlock>
Gpu gpu_for(const Stream& stream) {
  const TileSet chosen = chosen_tile_set();
  return Gpu{HopperBlock::runs_on(stream) ? chosen : TileSet::portable, stream.multiprocessors()};
}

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
  require(planned.plan.splits == 1 ||
              (planned.plan.tile.method != Method::narrow && kernel.extras.partials && kernel.extras.arrivals),
          "a convolution is split only on a tile that allows it, and with a workspace");
  for (int phase = 0; phase < ConvPhase::count(kernel.gather); phase += ConvWork<Out>::most_phases) {
    const ConvWork<Out> work(kernel, planned.plan, phase);
    with_tile(planned.plan.tile, [&]<Tile tile>() {
      if constexpr (tile == narrow_forward) {
        stream.launch(work.jobs.count(), NarrowBlock<tile, Out>(work));
      } else if constexpr (tile == narrow_input_gradient) {
        stream.launch(work.jobs.count(), NarrowInputGradientBlock<tile, Out>(work));
      } else if constexpr (tile.method == Method::wgmma) {
        hopper::ConvolveBlock<tile, Out>::enqueue(stream, work);
      } else if constexpr (tile.method != Method::narrow) {
        stream.launch(work.jobs.count(), ConvolveBlock<tile, Out>(work));
      }
    });
  }
}

template <class Out>
void enqueue(const Stream& stream, const math::Convolve<Bf16, float, Out>& kernel) {
  const bool may_split = kernel.extras.partials && kernel.extras.arrivals;
  const ConvPlan plan = plan_convolution(ConvProblem::of(kernel), gpu_for<hopper::ConvolveBlock<tiles[0], Out>>(stream),
                                         may_split ? convolution_workspace(kernel.gather) : math::ConvWorkspace{});
  enqueue(stream, Planned<math::Convolve<Bf16, float, Out>>{kernel, plan});
}

template <class Real>
void enqueue(const Stream& stream, const Planned<math::FilterGradient<Bf16, Real>>& planned) {
  const math::ConvGeometry& geometry = planned.kernel.geometry;
  require(suits(planned.plan.tile, geometry), "this tile does not suit the filter gradient of ", geometry.input);
  const Jobs jobs(tile_grid(planned.plan.tile, geometry), ConvPlan{planned.plan.tile, planned.plan.splits});
  with_tile(planned.plan.tile, [&]<Tile tile>() {
    if constexpr (tile.method == Method::wgmma) {
      hopper::FilterGradientBlock<tile>::enqueue(stream, planned.kernel, jobs);
    } else if constexpr (tile == narrow_filter_gradient) {
      stream.launch(jobs.count(), NarrowFilterGradientBlock<tile>(planned.kernel, jobs));
    } else if constexpr (tile.method != Method::narrow) {
      stream.launch(jobs.count(), FilterGradientBlock<tile>(planned.kernel, jobs));
    }
  });
}

template <class Real>
void enqueue(const Stream& stream, const math::FilterGradient<Bf16, Real>& kernel) {
  const ConvPlan plan = plan_filter_gradient(kernel.geometry, gpu_for<hopper::FilterGradientBlock<tiles[0]>>(stream));
  enqueue(stream, Planned<math::FilterGradient<Bf16, Real>>{kernel, plan});
}

}  // namespace pomona::cuda
