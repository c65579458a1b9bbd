// Scales a KRSC filter and rearranges it for one pass.
#pragma once

#include "pomona/cuda/conv/pack_piece.hpp"
#include "pomona/cuda/conv/patch.hpp"
#include "pomona/cuda/traversals.hpp"

namespace pomona::cuda {

/// Where the weight lies that joins a source channel, at one tap of the filter, to a destination channel.
POMONA_HD Index weight_index(const math::ConvGather& gather, Tap tap, int destination_channel) {
  const math::ConvGeometry& geometry = gather.geometry;
  const Index output = gather.forward() ? destination_channel : tap.channel;
  const int input = gather.forward() ? tap.channel : destination_channel;
  return ((output * geometry.kernel + tap.y) * geometry.kernel + tap.x) * geometry.input.channels + input;
}

template <class T, class Real>
POMONA_HD Real scaled_weight(const math::PackFilter<T, Real>& kernel, Tap tap, int destination_channel) {
  const Real scale = kernel.scale ? kernel.scale[kernel.gather.forward() ? destination_channel : tap.channel] : 1;
  return kernel.weights[weight_index(kernel.gather, tap, destination_channel)] * scale;
}

template <class Real>
POMONA_HD Vector<piece_size> piece_weights(const PackPiece<Real>& pack, const ConvPhase& phase, int first, int column) {
  using Weights = Vector<piece_size>;
  const math::PackFilter<Bf16, Real>& kernel = pack.kernel;
  const math::ConvGather& gather = kernel.gather;
  const auto tap = [&](int element) {
    const auto at = pack.by_channels.divide(element);
    return Tap{phase.y.first_tap + at.quotient / phase.x.taps * phase.y.tap_step,
               phase.x.first_tap + at.quotient % phase.x.taps * phase.x.tap_step, at.remainder};
  };
  if (gather.source().channels % piece_size != 0) {
    return each_lane<Weights>(
        [&](int i) { return first + i < phase.depth ? scaled_weight(kernel, tap(first + i), column) : Real(0); });
  }
  // The whole piece belongs to one tap.
  if (first >= phase.depth) return Weights(0);
  const Tap own = tap(first);
  const Real* from = kernel.weights + weight_index(gather, own, column);
  if (gather.forward()) return Lanes<piece_size>::load(from) * Weights(kernel.scale ? kernel.scale[column] : 1);
  const auto read = each_lane<Weights>([&](int i) { return from[Index{i} * gather.geometry.patch_size()]; });
  return kernel.scale ? read * Lanes<piece_size>::load(kernel.scale + own.channel) : read;
}

template <class Real>
POMONA_HD void PackPiece<Real>::operator()(Index piece) const {
  constexpr int pieces_across = step_depth / piece_size;
  const auto [step, column] = by_columns.divide(static_cast<int>(piece / pieces_across));
  const int depth = static_cast<int>(piece % pieces_across) * piece_size;
  ConvPhase phase = first_phase;
  while (step >= phase.end_step()) phase = phase.next(kernel.gather);
  Lanes<piece_size>::store(kernel.packed + (Index{column} * steps + step) * step_depth + depth,
                           piece_weights(*this, phase, (step - phase.first_step) * step_depth + depth, column));
}

template <class Real>
void enqueue(const Stream& stream, const math::PackFilter<Bf16, Real>& kernel) {
  enqueue(stream, PackPiece<Real>(kernel));
}

}  // namespace pomona::cuda
