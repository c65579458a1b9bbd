// The order in which a convolution's sums are taken, and the filter layout that follows from it.
//
// A phase sums over its patch: tap row, then tap column, then source channel. A packed bf16 filter has one line for
// each destination channel, in which the phases follow one another, each padded with zeros to whole steps.
#pragma once

#include "pomona/math/conv.hpp"

namespace pomona::cuda {

inline constexpr int step_depth = 32;
/// The number of bf16 elements in the 16 bytes that one asynchronous copy moves.
inline constexpr int piece_size = 8;

/// The destination pixels whose row and column leave the same remainders by the stride, and so share their taps.
struct ConvPhase {
  int index;
  int first_step;
  math::PhaseAxis y, x;
  int depth;  ///< The length of each sum.

  POMONA_HD static int count(const math::ConvGather& gather) {
    return gather.phases_per_axis() * gather.phases_per_axis();
  }

  POMONA_HD static ConvPhase at(const math::ConvGather& gather, int wanted) {
    ConvPhase phase = make(gather, 0, 0);
    while (phase.index < wanted) phase = phase.next(gather);
    return phase;
  }

  POMONA_HD ConvPhase next(const math::ConvGather& gather) const { return make(gather, index + 1, end_step()); }
  POMONA_HD int steps() const { return divide_up(depth, step_depth); }
  POMONA_HD int end_step() const { return first_step + steps(); }

 private:
  POMONA_HD static ConvPhase make(const math::ConvGather& gather, int number, int step) {
    const math::PhaseAxis down = gather.axis(number / gather.phases_per_axis());
    const math::PhaseAxis across = gather.axis(number % gather.phases_per_axis());
    return {number, step, down, across, down.taps * across.taps * gather.source().channels};
  }
};

POMONA_HD Index filter_size(const math::ConvGeometry& geometry) {
  return Index{geometry.output.channels} * geometry.patch_size();
}

inline int packed_steps(const math::ConvGather& gather) {
  return ConvPhase::at(gather, ConvPhase::count(gather) - 1).end_step();
}

inline Index packed_filter_size(const math::ConvGather& gather) {
  return Index{packed_steps(gather)} * step_depth * gather.destination().channels;
}

}  // namespace pomona::cuda
