// Filter packing as a functor that any compiler can build, so that a plan can merge all its layers' into one launch.
// pack_filter.hpp defines what it does.
#pragma once

#include "pomona/core/bf16.hpp"
#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/conv/packing.hpp"

namespace pomona::cuda {

/// Writes one piece of the layout that packing.hpp describes. A warp takes one step of eight destination channels, so
/// it reads and writes whole sectors in either pass.
template <class Real>
struct PackPiece {
  static constexpr auto traversal = math::Traversal::items;

  Index count;
  math::PackFilter<Bf16, Real> kernel;
  int steps;
  ConvPhase first_phase;
  Divisor by_columns, by_channels;

  explicit PackPiece(const math::PackFilter<Bf16, Real>& operands)
      : count(packed_filter_size(operands.gather) / piece_size),
        kernel(operands),
        steps(packed_steps(operands.gather)),
        first_phase(ConvPhase::at(operands.gather, 0)),
        by_columns(operands.gather.destination().channels),
        by_channels(operands.gather.source().channels) {}

  POMONA_HD void operator()(Index piece) const;
};

}  // namespace pomona::cuda
