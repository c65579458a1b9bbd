// Scales a KRSC filter and rearranges it for one pass.
#pragma once

#include "pomona/cuda/conv/patch.hpp"
#include "pomona/cuda/traversals.hpp"

namespace pomona::cuda {

/// Where the weight lies that joins a source channel, at one tap of the filter, to a destination channel.
POMONA_DEVICE Index weight_index(const math::ConvGather& gather, Tap tap, int destination_channel) {
  const math::ConvGeometry& geometry = gather.geometry;
  const Index output = gather.forward() ? destination_channel : tap.channel;
  const int input = gather.forward() ? tap.channel : destination_channel;
  return ((output * geometry.kernel + tap.y) * geometry.kernel + tap.x) * geometry.input.channels + input;
}

template <class T, class Real>
POMONA_DEVICE Real scaled_weight(const math::PackFilter<T, Real>& kernel, Tap tap, int destination_channel) {
  const Real scale = kernel.scale ? kernel.scale[kernel.gather.forward() ? destination_channel : tap.channel] : 1;
  return kernel.weights[weight_index(kernel.gather, tap, destination_channel)] * scale;
}

/// Writes one piece of the layout that packing.hpp describes. A warp takes one step of eight destination channels, so
/// it reads and writes whole sectors in either pass.
template <class Real>
class PackPiece {
 public:
  static constexpr auto traversal = math::Traversal::items;

  Index count;

  explicit PackPiece(const math::PackFilter<Bf16, Real>& kernel)
      : count(packed_filter_size(kernel.gather) / piece_size),
        kernel_(kernel),
        steps_(packed_steps(kernel.gather)),
        first_phase_(ConvPhase::at(kernel.gather, 0)),
        by_columns_(kernel.gather.destination().channels),
        by_channels_(kernel.gather.source().channels) {}

  POMONA_DEVICE void operator()(Index piece) const {
    constexpr int pieces_across = step_depth / piece_size;
    const auto [step, column] = by_columns_.divide(static_cast<int>(piece / pieces_across));
    const int depth = static_cast<int>(piece % pieces_across) * piece_size;
    ConvPhase phase = first_phase_;
    while (step >= phase.end_step()) phase = phase.next(kernel_.gather);
    Lanes<piece_size>::store(kernel_.packed + (Index{column} * steps_ + step) * step_depth + depth,
                             weights(phase, (step - phase.first_step) * step_depth + depth, column));
  }

 private:
  using Weights = Vector<piece_size>;

  POMONA_DEVICE Tap tap(const ConvPhase& phase, int element) const {
    const auto [place, channel] = by_channels_.divide(element);
    return {phase.y.first_tap + place / phase.x.taps * phase.y.tap_step,
            phase.x.first_tap + place % phase.x.taps * phase.x.tap_step, channel};
  }

  POMONA_DEVICE Weights weights(const ConvPhase& phase, int first, int column) const {
    const math::ConvGather& gather = kernel_.gather;
    if (gather.source().channels % piece_size != 0) {
      return each_lane<Weights>([&](int i) {
        return first + i < phase.depth ? scaled_weight(kernel_, tap(phase, first + i), column) : Real(0);
      });
    }
    // The whole piece belongs to one tap.
    if (first >= phase.depth) return Weights(0);
    const Tap own = tap(phase, first);
    const Real* from = kernel_.weights + weight_index(gather, own, column);
    if (gather.forward()) return Lanes<piece_size>::load(from) * Weights(kernel_.scale ? kernel_.scale[column] : 1);
    const auto read = each_lane<Weights>([&](int i) { return from[Index{i} * gather.geometry.patch_size()]; });
    return kernel_.scale ? read * Lanes<piece_size>::load(kernel_.scale + own.channel) : read;
  }

  math::PackFilter<Bf16, Real> kernel_;
  int steps_;
  ConvPhase first_phase_;
  Divisor by_columns_, by_channels_;
};

template <class Real>
void enqueue(const Stream& stream, const math::PackFilter<Bf16, Real>& kernel) {
  enqueue(stream, PackPiece<Real>(kernel));
}

}  // namespace pomona::cuda
