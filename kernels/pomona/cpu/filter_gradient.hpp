// The gradient of a dense filter on a CPU: dw[k][patch element] = the sum over pixels of dy[k] * patch element.
// The tile's rows are output channels, read from dy where it lies. Its panel is a cache-sized piece of the patches,
// gathered just before use.
#pragma once

#include "pomona/cpu/pixel_runs.hpp"
#include "pomona/cpu/threads.hpp"
#include "pomona/cpu/tile_product.hpp"
#include "pomona/cpu/window.hpp"

namespace pomona::cpu {

/// Narrow filters have too few panels to share among threads, so their pixels are split as well.
template <class Real>
int filter_gradient_splits(const math::ConvGeometry& geometry) {
  constexpr int wanted_tasks = 32;
  constexpr Index least_pixels = 1024;
  const Index wanted = divide_up(wanted_tasks, Panels<Real>{geometry.patch_size()}.count());
  return static_cast<int>(std::min(wanted, divide_up(geometry.output.pixels(), least_pixels)));
}

template <class Real>
class FilterGradientBlocks {
 public:
  static constexpr int block_pixels = 256;

  explicit FilterGradientBlocks(const math::FilterGradient<Real, Real>& kernel) : kernel_(kernel) {}

  Index tasks() const { return splits_ * panels_.count(); }

  void run(Index begin, Index end) {
    const Index panels = panels_.count();
    for (Index split = begin / panels; split * panels < end; ++split) {
      run_split(split, static_cast<int>(std::max<Index>(begin - split * panels, 0)),
                static_cast<int>(std::min(end - split * panels, panels)));
    }
  }

 private:
  void run_split(Index split, int first_panel, int end_panel) {
    const math::ConvGeometry& geometry = kernel_.geometry;
    const Index begin = geometry.output.pixels() * split / splits_;
    const Index end = geometry.output.pixels() * (split + 1) / splits_;
    Real* gradient = kernel_.partials + split * geometry.output.channels * geometry.patch_size();
    for (Index first = begin; first < end; first += block_pixels) {
      pixels_ = std::min<Index>(block_pixels, end - first);
      const Real* dy = kernel_.output_gradient + first * geometry.output.channels;
      for (int panel = first_panel; panel < end_panel; ++panel) {
        gather_patches(first, panel);
        panels_.with_vectors(panel, [&](auto vectors) { multiply<vectors()>(panel, dy, gradient, first > begin); });
      }
    }
  }

  [[gnu::flatten]] void gather_patches(Index first, int panel) {
    const math::ConvGeometry& geometry = kernel_.geometry;
    const math::PhaseAxis axis = math::ConvGather{geometry, math::ConvPass::forward}.axis(0);
    const int run = geometry.kernel * geometry.input.channels;
    const int first_column = panels_.first(panel);
    const Index width = panels_.width(panel);
    const int used = panels_.used(panel);
    if (used < width) std::fill_n(patches_, pixels_ * width, Real(0));
    for_each_run(geometry.output, first, first + pixels_, block_pixels, [&](Position at, Index pixel, int length) {
      const Windows<Real> windows(kernel_.input, geometry.input, at, length, axis, axis);
      for (int column = 0; column < used;) {
        const auto [row, offset] = std::div(first_column + column, run);
        const int count = std::min(run - offset, used - column);
        gather_row(windows, length, row, offset, count, patches_ + (pixel - first) * width + column, width);
        column += count;
      }
    });
  }

  /// The same `count` elements of one filter row, from each of `length` windows.
  static void gather_row(const Windows<Real>& windows, int length, int row, int offset, int count, Real* to,
                         Index pitch) {
    const int end_whole = windows.has_row(row) ? windows.end_whole : windows.first_whole;
    for (int i = 0; i < windows.first_whole; ++i) windows.copy(i, row, offset, count, to + i * pitch);
    for (int i = windows.first_whole; i < end_whole; ++i) {
      const Real* from = windows.element(i, row, offset);
      for_each_lanes<Real>(
          count, [&]<class Lanes>(Lanes /*lanes*/, int j) { Lanes::store(to + i * pitch + j, Lanes::load(from + j)); });
    }
    for (int i = end_whole; i < length; ++i) windows.copy(i, row, offset, count, to + i * pitch);
  }

  template <int vectors>
  [[gnu::flatten]] void multiply(int panel, const Real* dy, Real* gradient, bool add) const {
    using Sums = Tile<Real, vectors>;
    const int outputs = kernel_.geometry.output.channels;
    const Index patch = panels_.columns;
    const int used = panels_.used(panel);
    for (int k = 0; k < outputs; k += Sums::rows) {
      const int rows = std::min(Sums::rows, outputs - k);
      Real* corner = gradient + k * patch + panels_.first(panel);
      const Real* starts[Sums::rows];
      for (int r = 0; r < Sums::rows; ++r) starts[r] = dy + k + std::min(r, rows - 1);
      for (int r = 0; r < rows; ++r) {
        for (int column = 0; column < used; column += Sums::Lanes::count)
          __builtin_prefetch(corner + r * patch + column);
      }
      alignas(64) Real sums[Sums::rows * Sums::width];
      Sums tile(nullptr);
      tile.accumulate(starts, 0, outputs, patches_, pixels_);
      tile.store(sums);
      for_each_lanes<Real>(used, [&]<class Lanes>(Lanes /*lanes*/, int column) {
        for (int r = 0; r < rows; ++r) {
          const auto sum = Lanes::load(sums + r * Sums::width + column);
          Real* to = corner + r * patch + column;
          Lanes::store(to, add ? sum + Lanes::load(to) : sum);
        }
      });
    }
  }

  alignas(64) Real patches_[block_pixels * Panels<Real>::widest];
  math::FilterGradient<Real, Real> kernel_;
  Panels<Real> panels_{kernel_.geometry.patch_size()};
  Index splits_ = filter_gradient_splits<Real>(kernel_.geometry);
  Index pixels_ = 0;
};

template <class Real>
void filter_gradient(const math::FilterGradient<Real, Real>& kernel) {
  const Index cost = kernel.geometry.output.elements() * kernel.geometry.patch_size();
  parallel_ranges(FilterGradientBlocks<Real>(kernel).tasks(), cost,
                  [&](Index begin, Index end) { FilterGradientBlocks<Real>(kernel).run(begin, end); });
}

}  // namespace pomona::cpu
