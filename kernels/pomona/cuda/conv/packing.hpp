// The order in which a convolution's sums are taken, and the filter layout that follows from it.
//
// A phase sums over its patch: tap row, then tap column, then source channel. The sum advances in steps of step_depth
// elements. A packed bf16 filter is [step][destination channel][step_depth], so that a tile reads one contiguous run
// for each step. Phases follow one another, and each is padded with zeros to whole steps. A tile that
// overhangs the channels reads on, into sums that are never stored, so a margin of zeros ends the filter.
#pragma once

#include "pomona/math/conv.hpp"

namespace pomona::cuda {

inline constexpr int step_depth = 32;
inline constexpr int most_tile_columns = 128;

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

  /// The number of this phase's pixels in one level of the destination.
  POMONA_HD int pixels(const Shape& destination, int level) const {
    const Extent extent = destination.extents[level];
    return destination.batch * y.places(extent.height) * x.places(extent.width);
  }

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
  return (Index{packed_steps(gather)} * gather.destination().channels + most_tile_columns) * step_depth;
}

}  // namespace pomona::cuda
