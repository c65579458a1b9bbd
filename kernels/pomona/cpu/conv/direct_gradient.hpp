// The gradient of a dense filter on a CPU: dw[k][patch element] = the sum over pixels of dy[k] * patch element.
// The tile's rows are output channels. Its panel is a cache-sized piece of the patches, gathered just before use. Where
// operands are multiplied in pairs, a pair is two neighbouring pixels.
#pragma once

#include "pomona/cpu/conv/gradient_tasks.hpp"
#include "pomona/cpu/conv/window.hpp"
#include "pomona/cpu/pixel_runs.hpp"

namespace pomona::cpu {

template <class T, class Real>
class DirectGradientBlocks {
 public:
  static GradientTasks<Real> tasks(const math::ConvGeometry& geometry) {
    return {geometry.patch_size(), geometry.output.pixels(), 32, 1024};
  }

  explicit DirectGradientBlocks(const math::FilterGradient<T, Real>& kernel) : kernel_(kernel) {}

  void run_split(Index split, int first_panel, int end_panel) {
    const math::ConvGeometry& geometry = kernel_.geometry;
    const Index begin = tasks_.first_place(split);
    const Index end = tasks_.first_place(split + 1);
    patches_ = thread_scratch<Operand>(0, Index{block_pixels} * Panels<Real>::widest);
    Real* gradient = kernel_.partials + split * outputs_ * geometry.patch_size();
    for (Index first = begin; first < end; first += block_pixels) {
      pixels_ = std::min<Index>(block_pixels, end - first);
      arrange_gradients(kernel_.output_gradient + first * outputs_);
      for (int panel = first_panel; panel < end_panel; ++panel) {
        gather_patches(first, panel);
        tasks_.panels.with_vectors(panel, [&](auto vectors) {
          multiply<vectors()>(panel, gradient, first > begin,
                              {first + pixels_, panel - first_panel, end_panel - first_panel});
        });
      }
    }
  }

 private:
  using Operand = Multiplicand<T>;
  static constexpr int group = DotProduct<Operand>::group;
  static constexpr int block_pixels = 256 * group;
  static constexpr Index band_size = Index{block_pixels} * output_band;

  /// While a thread multiplies one of its panels, it fetches that share of its next block.
  struct NextBlock {
    Index first_pixel;
    int share, shares;

    Lookahead of(const T* map, Index per_pixel, Index steps) const {
      const Index count = divide_up<Index>(block_pixels * per_pixel, shares);
      return Lookahead::over(map, first_pixel * per_pixel + share * count, count, steps);
    }
  };

  /// Makes them [band][step][output][group]. A few channels are one band as they lie.
  [[gnu::flatten]] void arrange_gradients(const T* dy) {
    if constexpr (std::is_same_v<T, Real>) {
      if (outputs_ < 3 * output_band) {
        gradients_ = dy;
        band_ = outputs_;
        return;
      }
    }
    Operand* bands = thread_scratch<Operand>(1, divide_up(outputs_, output_band) * band_size);
    gradients_ = bands;
    for (Index pixel = 0; pixel < pixels_; pixel += group) {
      for (int first = 0; first < outputs_; first += output_band) {
        const int count = std::min(output_band, outputs_ - first);
        const T* from = dy + pixel * outputs_ + first;
        Operand* to = bands + first / output_band * band_size + pixel * output_band;
        if constexpr (group == 1) {
          convert<Real>(from, count, to);
        } else if (pixel + group < pixels_ && round_up(count, vector_lanes<Real>) <= count + outputs_) {
          // What is read beyond `count` lies within the block, and lands in rows that are never multiplied.
          interleave(from, outputs_, count, to);
        } else {
          for (Index i = 0; i < Index{count} * group; ++i)
            to[i] = pixel + i % group < pixels_ ? from[i % group * outputs_ + i / group] : T{};
        }
      }
    }
  }

  [[gnu::flatten]] void gather_patches(Index first, int panel) {
    const math::ConvGeometry& geometry = kernel_.geometry;
    const math::PhaseAxis axis = math::ConvGather{geometry, math::ConvPass::forward}.axis(0);
    const int run = geometry.kernel * geometry.input.channels;
    const int first_column = tasks_.panels.first(panel);
    const Index width = tasks_.panels.width(panel);
    const int used = tasks_.panels.used(panel);
    Operand* rows = group == 1 ? patches_ : thread_scratch<Operand>(2, block_pixels * width);
    std::fill(rows + (used < width ? 0 : pixels_ * width), rows + round_up(pixels_, Index{group}) * width, Operand{});
    for_each_run(geometry.output, first, first + pixels_, block_pixels, [&](Position at, Index pixel, int length) {
      const Windows<T> windows(kernel_.input, geometry.input, at, length, axis, axis);
      for (int column = 0; column < used;) {
        const auto [row, offset] = std::div(first_column + column, run);
        const int count = std::min(run - offset, used - column);
        gather_row(windows, length, row, offset, count, rows + (pixel - first) * width + column, width);
        column += count;
      }
    });
    for (Index pixel = 0; group > 1 && pixel < pixels_; pixel += group) {
      interleave(rows + pixel * width, width, width, patches_ + pixel * width);
    }
  }

  /// The same `count` elements of one filter row, from each of `length` windows.
  static void gather_row(const Windows<T>& windows, int length, int row, int offset, int count, Operand* to,
                         Index pitch) {
    const int end_whole = windows.has_row(row) ? windows.end_whole : windows.first_whole;
    for (int i = 0; i < length; ++i) {
      if (i >= windows.first_whole && i < end_whole) {
        convert<Real>(windows.element(i, row, offset), count, to + i * pitch);
      } else {
        windows.copy(i, row, offset, count, PlainConversion<Real>{}, to + i * pitch);
      }
    }
  }

  template <int vectors>
  [[gnu::flatten]] void multiply(int panel, Real* gradient, bool add, NextBlock next) const {
    using Sums = Tile<Operand, vectors>;
    const Index patch = tasks_.panels.columns;
    const int used = tasks_.panels.used(panel);
    const Index depth = divide_up(pixels_, Index{group});
    const Index band_elements = pixels_ * band_;
    const Index steps = depth * divide_up(outputs_, Sums::rows);
    const bool pointwise = kernel_.geometry.kernel == 1 && kernel_.geometry.stride == 1;
    Lookahead ahead[3] = {next.of(kernel_.output_gradient, outputs_, steps),
                          next.of(pointwise ? kernel_.input : nullptr, patch, steps)};
    for (int k = 0; k < outputs_; k += Sums::rows) {
      const int rows = std::min(Sums::rows, outputs_ - k);
      Real* corner = gradient + k * patch + tasks_.panels.first(panel);
      const Operand* band = gradients_ + k / band_ * band_size;
      const Operand* starts[Sums::rows];
      for (int r = 0; r < Sums::rows; ++r) starts[r] = band + Index{k % band_ + std::min(r, rows - 1)} * group;
      for (int r = 0; r < rows; ++r) {
        for (int column = 0; column < used; column += Sums::lanes) __builtin_prefetch(corner + r * patch + column);
      }
      alignas(cache_line) Real sums[Sums::rows * Sums::width];
      Sums tile(nullptr);
      if (k % band_ == 0)
        ahead[2] = Lookahead::over(k + band_ < outputs_ ? band : nullptr, band_size, band_elements,
                                   depth * (output_band / Sums::rows));
      tile.accumulate(starts, 0, Index{band_} * group, patches_, depth, ahead);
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

  math::FilterGradient<T, Real> kernel_;
  GradientTasks<Real> tasks_ = tasks(kernel_.geometry);
  int outputs_ = kernel_.geometry.output.channels;
  Index pixels_ = 0;
  Operand* patches_ = nullptr;
  const Operand* gradients_ = nullptr;
  int band_ = output_band;
};

}  // namespace pomona::cpu
