// The gradient of a 3x3 filter of stride 1 by Winograd's method. At each point, the tile's rows are output channels,
// its panel is input channels, and the sum runs over a block of tiles. Each block is transformed back before it is
// added.
#pragma once

#include "pomona/cpu/conv/gradient_tasks.hpp"
#include "pomona/cpu/conv/winograd.hpp"

namespace pomona::cpu::winograd {

inline bool suits_gradient(const math::ConvGeometry& geometry) {
  constexpr int widest_vector = 16;
  return suits({geometry, math::ConvPass::forward}) && geometry.input.channels % widest_vector == 0;
}

template <class T, class Real>
class GradientBlocks {
 public:
  static constexpr int most_tiles = 96;

  static GradientTasks<Real> tasks(const math::ConvGeometry& geometry) {
    return {geometry.input.channels, tiles_of(geometry.output).pixels(), 16, 2 * most_tiles};
  }

  explicit GradientBlocks(const math::FilterGradient<T, Real>& kernel) : kernel_(kernel) {}

  void run_split(Index split, int first_panel, int end_panel) {
    const math::ConvGeometry& geometry = kernel_.geometry;
    const int outputs = geometry.output.channels;
    const MapTiles<SourceTransform, T, Real> transform_input(geometry.input, kernel_.input, 0);
    inputs_ = thread_scratch<Real>(1, points * input_pitch);
    sums_ = thread_scratch<Real>(2, output_band * sums_pitch);
    gradients_ = thread_scratch<Real>(3, Index{divide_up(outputs, output_band)} * points * gradient_pitch);
    Real* filter = kernel_.partials + split * outputs * geometry.patch_size();
    const Index begin = tasks_.first_place(split);
    const Index count = tasks_.first_place(split + 1) - begin;
    const Index blocks = divide_up(count, Index{most_tiles});
    for (Index block = 0; block < blocks; ++block) {
      const Index first = begin + count * block / blocks;
      tiles_ = begin + count * (block + 1) / blocks - first;
      transform_gradients(first);
      for (int panel = first_panel; panel < end_panel; ++panel) {
        const int width = tasks_.panels.width(panel);
        for (Index tile = 0; tile < tiles_; ++tile) {
          transform_input(first + tile, tasks_.panels.first(panel), width, inputs_ + tile * width, input_pitch);
        }
        for (int band = 0; band < outputs; band += output_band) {
          const int rows = std::min(output_band, outputs - band);
          tasks_.panels.with_vectors(panel, [&](auto vectors) { multiply<vectors()>(band, rows); });
          add_to_filter(rows, width, filter + Index{band} * geometry.patch_size() + tasks_.panels.first(panel),
                        block > 0);
        }
      }
    }
  }

 private:
  using Lanes = VectorLanes<Real>;
  static constexpr Index line = cache_line / sizeof(Real);
  static constexpr Index widest = Panels<Real>::widest;
  static constexpr Index input_pitch = most_tiles * widest + line;
  static constexpr Index gradient_pitch = Index{most_tiles} * output_band + line;
  static constexpr Index sums_pitch = points * widest + line;

  void transform_gradients(Index first_tile) const {
    const Shape& shape = kernel_.geometry.output;
    const MapTiles<ResultGradientTransform, T, Real> transform_gradient(shape, kernel_.output_gradient, 4);
    for (Index tile = 0; tile < tiles_; ++tile) {
      for (int band = 0; band < shape.channels; band += output_band) {
        Real* to = gradients_ + Index{band / output_band} * points * gradient_pitch + tile * output_band;
        transform_gradient(first_tile + tile, band, std::min(output_band, shape.channels - band), to, gradient_pitch);
      }
    }
  }

  template <int vectors>
  [[gnu::flatten]] void multiply(int band, int rows) const {
    using Sums = Tile<Real, vectors>;
    const Real* gradients = gradients_ + Index{band / output_band} * points * gradient_pitch;
    const Real* inputs = inputs_;
    const Index steps = tiles_ * divide_up(rows, Sums::rows);
    for (Index point = 0; point < points; ++point, gradients += gradient_pitch, inputs += input_pitch) {
      Lookahead next_point[] = {Lookahead::over(gradients, gradient_pitch, tiles_ * output_band, steps),
                                Lookahead::over(inputs, input_pitch, tiles_ * Sums::width, steps)};
      for (int k = 0; k < rows; k += Sums::rows) {
        const Real* starts[Sums::rows];
        for (int r = 0; r < Sums::rows; ++r) starts[r] = gradients + std::min(k + r, rows - 1);
        Sums tile(nullptr);
        tile.accumulate(starts, 0, output_band, inputs, tiles_, next_point);
        tile.store(sums_ + k * sums_pitch + point * widest, sums_pitch);
      }
    }
  }

  [[gnu::flatten]] void add_to_filter(int rows, int width, Real* corner, bool add) const {
    const Index channels = kernel_.geometry.input.channels;
    for (Index k = 0; k < rows; ++k) {
      for (int column = 0; column < width; column += Lanes::count) {
        const Real* from = sums_ + k * sums_pitch + column;
        Real* filter = corner + k * 9 * channels + column;
        transform<FilterGradientTransform>([&](Index point) { return Lanes::load(from + point * widest); },
                                           [&](int tap, auto value) {
                                             Real* to = filter + tap * channels;
                                             __builtin_prefetch(to + 9 * channels, 1);
                                             Lanes::store(to, add ? value + Lanes::load(to) : value);
                                           });
      }
    }
  }

  math::FilterGradient<T, Real> kernel_;
  GradientTasks<Real> tasks_ = tasks(kernel_.geometry);
  Index tiles_ = 0;
  Real* inputs_ = nullptr;     ///< [point][tile][panel width]
  Real* gradients_ = nullptr;  ///< [band][point][tile][output]
  Real* sums_ = nullptr;       ///< [output][point][panel width]
};

}  // namespace pomona::cpu::winograd
