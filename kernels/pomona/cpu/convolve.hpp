// Dense convolution and its input gradient on a CPU, as an indirect GEMM: the tile's rows are pointers into the source,
// so no patch matrix is stored. Only windows that cross the left or right edge are copied.
//
// A packed filter is [phase][panel][tap][source channel][panel width].
#pragma once

#include <vector>

#include "pomona/cpu/pixel_runs.hpp"
#include "pomona/cpu/threads.hpp"
#include "pomona/cpu/tile_product.hpp"
#include "pomona/cpu/window.hpp"

namespace pomona::cpu {

template <class Real>
Index packed_filter_size(const math::ConvGather& gather) {
  const Index taps = Index{gather.geometry.kernel} * gather.geometry.kernel;
  return taps * gather.source().channels * Panels<Real>{gather.destination().channels}.padded_columns();
}

/// Calls `visit(down, across, offset of the phase in the packed filter)`.
template <class Real, class Visit>
void for_each_phase(const math::ConvGather& gather, Visit&& visit) {
  const int phases = gather.phases_per_axis();
  const Index per_tap = packed_filter_size<Real>(gather) / gather.geometry.kernel / gather.geometry.kernel;
  Index offset = 0;
  for (int phase = 0; phase < phases * phases; ++phase) {
    const math::PhaseAxis down = gather.axis(phase / phases);
    const math::PhaseAxis across = gather.axis(phase % phases);
    visit(down, across, offset);
    offset += per_tap * down.taps * across.taps;
  }
}

/// One tap of one panel: [source channel][panel width].
template <class Real>
void pack_filter_tap(const math::PackFilter<Real, Real>& kernel, int tap, int panel, Real* packed) {
  const math::ConvGather& gather = kernel.gather;
  const Panels<Real> panels{gather.destination().channels};
  const Index first = panels.first(panel);
  const Index width = panels.width(panel);
  const int used = panels.used(panel);
  const Index patch = gather.geometry.patch_size();
  const Index depth = gather.source().channels;
  const Real* weights = kernel.weights + Index{tap} * gather.geometry.input.channels;
  const auto scale = [&](Index output) { return kernel.scale ? kernel.scale[output] : Real(1); };
  if (used < width) std::fill_n(packed, depth * width, Real(0));
  if (!gather.forward()) {
    for (Index k = 0; k < depth; ++k) {
      for (int c = 0; c < used; ++c) packed[k * width + c] = weights[k * patch + first + c] * scale(k);
    }
    return;
  }
  constexpr Index transposed_block = 64;
  for (Index block = 0; block < depth; block += transposed_block) {
    for (Index k = 0; k < used; ++k) {
      const Real factor = scale(first + k);
      for (Index c = block; c < std::min(depth, block + transposed_block); ++c) {
        packed[c * width + k] = weights[(first + k) * patch + c] * factor;
      }
    }
  }
}

template <class Real>
void pack_filter(const math::PackFilter<Real, Real>& kernel) {
  const Panels<Real> panels{kernel.gather.destination().channels};
  const Index depth = kernel.gather.source().channels;
  for_each_phase<Real>(kernel.gather, [&](math::PhaseAxis down, math::PhaseAxis across, Index offset) {
    const int taps = down.taps * across.taps;
    parallel_ranges(Index{panels.count()} * taps, taps * depth * panels.columns, [&](Index begin, Index end) {
      for (auto task = static_cast<int>(begin); task < end; ++task) {
        const int panel = task / taps;
        const int tap = task % taps;
        const int row = down.first_tap + tap / across.taps * down.tap_step;
        const int column = across.first_tap + tap % across.taps * across.tap_step;
        Real* packed = kernel.packed + offset + (panels.first(panel) * taps + panels.width(panel) * tap) * depth;
        pack_filter_tap(kernel, row * kernel.gather.geometry.kernel + column, panel, packed);
      }
    });
  });
}

/// One thread's share of one phase, a block of destination pixels at a time.
template <class Real>
class ConvolveBlocks {
 public:
  /// A multiple of every tile height.
  static constexpr int block_pixels = 96;

  ConvolveBlocks(const math::Convolve<Real, Real>& kernel, math::PhaseAxis down, math::PhaseAxis across,
                 const Real* filter)
      : kernel_(kernel), down_(down), across_(across), filter_(filter), places_(kernel.gather.destination()) {
    for (Extent& extent : places_.extents) extent = {down.places(extent.height), across.places(extent.width)};
  }

  Index tasks() const { return divide_up(places_.pixels(), Index{block_pixels}) * panels_.count(); }

  void run(Index begin, Index end) {
    thread_local std::vector<Real> runs;
    thread_local std::vector<const Real*> rows;
    runs.resize(std::max(runs.size(), static_cast<std::size_t>((block_pixels * down_.taps + 1) * run_)));
    rows.resize(std::max(rows.size(), static_cast<std::size_t>(block_pixels) * down_.taps));
    std::fill_n(runs.data(), run_, Real(0));
    for (Index task = begin; task < end; ++task) {
      const auto panel = static_cast<int>(task % panels_.count());
      if (task == begin || panel == 0) point_at_block(task / panels_.count(), runs.data(), rows.data());
      panels_.with_vectors(panel, [&](auto vectors) { multiply<vectors()>(panel, rows.data()); });
    }
  }

 private:
  /// Fills rows[filter row][pixel]. The first of `runs` is zeros, and the others take the copies made at edges.
  [[gnu::flatten]] void point_at_block(Index block, Real* runs, const Real** rows) {
    const Shape& destination = kernel_.gather.destination();
    const Index first = block * block_pixels;
    pixels_ = static_cast<int>(std::min<Index>(block_pixels, places_.pixels() - first));
    std::fill_n(rows, block_pixels * down_.taps, runs);
    Real* copy = runs;
    for_each_run(places_, first, first + pixels_, block_pixels, [&](Position at, Index place, int length) {
      const Position to{at.level, at.image, down_.origin + at.y * down_.step, across_.origin + at.x * across_.step};
      const Index start = destination.pixel(to) * destination.channels;
      const Index step = Index{across_.step} * destination.channels;
      for (int i = 0; i < length; ++i) destinations_[place - first + i] = start + i * step;

      const Windows<Real> windows(kernel_.source, kernel_.gather.source(), at, length, down_, across_);
      for (int row = 0; row < down_.taps; ++row) {
        if (!windows.has_row(row)) continue;
        const Real** pointers = rows + Index{row} * block_pixels + (place - first);
        const auto point_at_copy = [&](int i) {
          windows.copy(i, row, 0, run_, copy += run_);
          pointers[i] = copy;
        };
        for (int i = 0; i < windows.first_whole; ++i) point_at_copy(i);
        for (int i = windows.first_whole; i < windows.end_whole; ++i) pointers[i] = windows.element(i, row);
        for (int i = windows.end_whole; i < length; ++i) point_at_copy(i);
      }
    });
  }

  template <int vectors>
  [[gnu::flatten]] void multiply(int panel, const Real* const* rows) const {
    using Sums = Tile<Real, vectors>;
    alignas(64) Real sums[block_pixels * Sums::width];
    const Index first = panels_.first(panel);
    const int used = panels_.used(panel);
    const Real* filter = filter_ + first * run_ * down_.taps;
    // A long filter goes a piece at a time, so that its part of the panel stays in the second-level cache.
    const Index depth = run_ * down_.taps;
    const Index piece = run_ <= 256 ? depth : std::min<Index>(run_, 1024);
    Index begin = 0;
    do {
      const Index end = std::min(begin + piece, depth);
      const Index first_row = begin / std::max<Index>(run_, 1);
      for (int pixel = 0; pixel < pixels_; pixel += Sums::rows) {
        Real* stored = sums + (piece < depth ? pixel * Sums::width : 0);
        const int count = std::min(Sums::rows, pixels_ - pixel);
        if (end == depth) prefetch<vectors>(first, pixel, count);
        Sums tile(begin > 0 ? stored : nullptr);
        for (Index row = first_row, at = begin; at < end; at = ++row * run_) {
          tile.accumulate(rows + row * block_pixels + pixel, at - row * run_, 1, filter + at * Sums::width,
                          std::min(end, (row + 1) * run_) - at);
        }
        tile.store(stored);
        if (end == depth) finish(first, used, pixel, count, stored, Sums::width);
      }
      begin = end;
    } while (begin < depth);
  }

  /// What finish() needs then arrives while the tile is being multiplied.
  template <int vectors>
  void prefetch(Index first_column, int first_pixel, int pixels) const {
    for (int i = first_pixel; i < first_pixel + pixels; ++i) {
      POMONA_UNROLL
      for (Index v = 0; v < vectors; ++v) {
        const Index element = destinations_[i] + first_column + v * vector_lanes<Real>;
        __builtin_prefetch(kernel_.destination + element, 1);
        if (kernel_.residual) __builtin_prefetch(kernel_.residual + element);
      }
    }
  }

  void finish(Index first, int used, int first_pixel, int pixels, const Real* sums, Index width) const {
    const Real* bias = kernel_.bias;
    const Real* residual = kernel_.residual;
    Real* destination = kernel_.destination;
    const Activation activation = kernel_.activation;
    for_each_lanes<Real>(used, [&]<class Lanes>(Lanes /*lanes*/, int column) {
      const auto shift = bias ? Lanes::load(bias + first + column) : typename Lanes::Value(0);
      for (int i = 0; i < pixels; ++i) {
        const Index element = destinations_[first_pixel + i] + first + column;
        auto value = Lanes::load(sums + i * width + column) + shift;
        if (residual) value += Lanes::load(residual + element);
        Lanes::store(destination + element, math::activate(activation, value));
      }
    });
  }

  math::Convolve<Real, Real> kernel_;
  math::PhaseAxis down_, across_;
  const Real* filter_;
  Shape places_;
  Panels<Real> panels_{places_.channels};
  Index run_ = Index{across_.taps} * kernel_.gather.source().channels;
  int pixels_ = 0;
  Index destinations_[block_pixels] = {};
};

template <class Real>
void convolve(const math::Convolve<Real, Real>& kernel) {
  const Index cost = kernel.gather.source().elements() + packed_filter_size<Real>(kernel.gather);
  for_each_phase<Real>(kernel.gather, [&](math::PhaseAxis down, math::PhaseAxis across, Index offset) {
    const ConvolveBlocks<Real> blocks(kernel, down, across, kernel.packed_filter + offset);
    parallel_ranges(blocks.tasks(), cost, [&](Index begin, Index end) { ConvolveBlocks(blocks).run(begin, end); });
  });
}

}  // namespace pomona::cpu
