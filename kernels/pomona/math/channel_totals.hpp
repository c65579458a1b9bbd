// The second half of a sum over all pixels, such as the gradient of a parameter with one value a channel.
#pragma once

#include "pomona/math/traversal.hpp"

namespace pomona::math {

/// Totals the first of each chunk's `terms_per_chunk` partial sums, for each channel.
template <class Real>
struct TotalChannels {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 1;
  int groups;
  int chunks;
  int terms_per_chunk;
  const Real* partials;
  Sink<Real> result;

  POMONA_HD int length(int /*channel*/) const { return chunks; }
  POMONA_HD void operator()(int channel, int chunk, Real* sums) const {
    sums[0] += partials[Index{chunk} * terms_per_chunk * groups + channel];
  }
  POMONA_HD void finish(int channel, const Real* totals) const { result.add(channel, totals[0]); }
};

}  // namespace pomona::math
