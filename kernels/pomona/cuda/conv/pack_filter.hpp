// Scales a KRSC filter and rearranges it for one pass.
#pragma once

#include "pomona/cuda/conv/patch.hpp"
#include "pomona/cuda/traversals.hpp"

namespace pomona::cuda {

/// The scaled weight that joins a source channel, at one tap of the filter, to a destination channel.
template <class T, class Real>
POMONA_DEVICE Real scaled_weight(const math::PackFilter<T, Real>& kernel, Tap tap, int destination_channel) {
  const math::ConvGeometry& geometry = kernel.gather.geometry;
  const Index output = kernel.gather.forward() ? destination_channel : tap.channel;
  const int input = kernel.gather.forward() ? tap.channel : destination_channel;
  const Index place = (output * geometry.kernel + tap.y) * geometry.kernel + tap.x;
  return kernel.weights[place * geometry.input.channels + input] * (kernel.scale ? kernel.scale[output] : 1);
}

/// Writes one piece of the layout that packing.hpp describes.
template <class Real>
struct PackPiece {
  static constexpr auto traversal = math::Traversal::items;

  math::PackFilter<Bf16, Real> kernel;
  Index count;
  int steps;

  POMONA_DEVICE void operator()(Index piece) const {
    const Index first = piece * piece_size;
    const auto line = static_cast<int>(first / step_depth);
    const int columns = kernel.gather.destination().channels;
    const int step = line / columns;
    const auto depth = static_cast<int>(first % step_depth);
    Lanes<piece_size>::store(kernel.packed + first, step < steps ? weights(step, line % columns, depth) : Weights(0));
  }

 private:
  using Weights = Vector<piece_size>;

  POMONA_DEVICE Weights weights(int step, int column, int depth) const {
    ConvPhase phase = ConvPhase::at(kernel.gather, 0);
    while (step >= phase.end_step()) phase = phase.next(kernel.gather);
    const Patch patch(phase.y.taps, phase.x.taps, kernel.gather.source().channels);
    const int first = (step - phase.first_step) * step_depth + depth;
    return each_lane<Weights>([&](int i) {
      const Tap tap = patch.tap(first + i);
      const Tap in_filter{phase.y.first_tap + tap.y * phase.y.tap_step, phase.x.first_tap + tap.x * phase.x.tap_step,
                          tap.channel};
      return first + i < patch.size() ? scaled_weight(kernel, in_filter, column) : Real(0);
    });
  }
};

template <class Real>
void enqueue(const Stream& stream, const math::PackFilter<Bf16, Real>& kernel) {
  enqueue(stream, PackPiece<Real>{kernel, packed_filter_size(kernel.gather) / piece_size, packed_steps(kernel.gather)});
}

}  // namespace pomona::cuda
