// Idea: the same three functors in one launch. A block draws a ticket that names its functor and its share, and waits
// for the blocks of the functor before.
// Limit: the bandwidth of memory, at 6 bytes an element, or 4 if x is still in L2 for its second pass.
//
// Read pomona/cuda/in_turn.hpp.
#pragma once

#include "ladders/attention/wide_teams.hpp"

namespace ladders::attention {

inline void shipped(Workbench& gpu, const Attention& job) {
  using InTurn =
      math::InTurn<math::ChannelGates<Bf16, float>, math::SpatialGates<Bf16, float>, math::ApplyGates<Bf16, float>>;
  const Passes passes = Passes::of(gpu, job);
  gpu.launch(InTurn{math::make_list(job.find_channel_gates(), passes.find_pixel_gates, passes.apply_gates),
                    gpu.put(std::vector<math::TurnCounters>(1))});
}

}  // namespace ladders::attention
