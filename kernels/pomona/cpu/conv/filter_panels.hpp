// Reads a KRSC filter as either pass multiplies it: rows of source channels, and a panel of destination channels.
#pragma once

#include "pomona/cpu/tile_product.hpp"
#include "pomona/math/conv.hpp"

namespace pomona::cpu {

template <class Real>
struct FilterPanels {
  math::ConvGather gather;
  const Real* weights;
  const Real* scale;  ///< Of each output channel, or null.
  Panels<Real> panels{gather.destination().channels};

  /// Writes [source channel][panel width] for one tap of a phase, with the scale folded in.
  [[gnu::noinline]] void read_tap(const math::PhaseAxis& down, const math::PhaseAxis& across, int row, int column,
                                  int panel, Real* to) const {
    const math::ConvGeometry& geometry = gather.geometry;
    const Index tap =
        (down.first_tap + row * down.tap_step) * geometry.kernel + across.first_tap + column * across.tap_step;
    const Real* from = weights + tap * geometry.input.channels;
    const Index first = panels.first(panel);
    const Index width = panels.width(panel);
    const int used = panels.used(panel);
    const Index patch = geometry.patch_size();
    const Index depth = gather.source().channels;
    if (used < width) std::fill_n(to, depth * width, Real(0));
    if (!gather.forward()) {
      for (Index k = 0; k < depth; ++k) {
        const Real factor = scale ? scale[k] : 1;
        for_each_lanes<Real>(used, [&]<class Lanes>(Lanes /*lanes*/, int c) {
          Lanes::store(to + k * width + c, Lanes::load(from + k * patch + first + c) * typename Lanes::Value(factor));
        });
      }
      return;
    }
    constexpr Index transposed_block = 64;
    for (Index block = 0; block < depth; block += transposed_block) {
      for (Index k = 0; k < used; ++k) {
        const Real factor = scale ? scale[first + k] : 1;
        for (Index c = block; c < std::min(depth, block + transposed_block); ++c) {
          to[c * width + k] = from[(first + k) * patch + c] * factor;
        }
      }
    }
  }
};

}  // namespace pomona::cpu
