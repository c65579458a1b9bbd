// The gradient of a parameter with one value a channel, from an op's partial sums over pixels.
#pragma once

#include "pomona/graph/schedule.hpp"
#include "pomona/math/channel_totals.hpp"

namespace pomona::ops {

/// Room for what a `sum_over_pixels` kernel writes.
template <class Backend, class Real = typename Backend::Real>
ChunkSums<Real> allocate_chunk_sums(Schedule<Backend>& s, const Shape& shape, int terms) {
  return {s.template allocate<Real>(math::partial_sum_count(shape, terms)), math::Chunk::count(shape), terms};
}

template <class Backend, class Real>
math::PartialRows<Real> read_term(Schedule<Backend>& s, const ChunkSums<Real>& sums, Index channels, int term = 0) {
  return {s.read(sums.partials + term * channels), sums.chunks, sums.terms * channels};
}

template <class Backend, class Real>
void total_into_gradient(Schedule<Backend>& schedule, ParameterId id, const ChunkSums<Real>& sums, int term = 0) {
  if (!schedule.any_learns({id})) return;
  schedule.later([=](Schedule<Backend>& s) {
    const auto channels = static_cast<int>(s.parameters()[id].size());
    s.launch_with_others(math::TotalChannels<Real>{channels, read_term(s, sums, channels, term), s.gradient_sink(id)});
  });
}

}  // namespace pomona::ops
