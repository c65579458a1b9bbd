// A 3x3 convolution of stride 1, or its input gradient, by Winograd's method. A thread transforms a block of tiles,
// multiplies it by one panel of the filter at all 36 points, and transforms those sums back, all within its caches.
#pragma once

#include "pomona/cpu/conv/results.hpp"
#include "pomona/cpu/conv/winograd_filter.hpp"

namespace pomona::cpu::winograd {

/// Whether a pass gains. It needs enough tiles, full enough, to pay for a filter four times the size. The batch is left
/// out, so that a photo's result does not depend on it.
inline bool suits(const math::ConvGather& gather) {
  const Shape& source = gather.source();
  const Index tiles = tiles_of(source).pixels();
  return gather.geometry.kernel == 3 && gather.geometry.stride == 1 && source.channels >= 24 &&
         source.channels % 2 == 0 && tiles >= Index{12} * source.batch && source.pixels() >= 7 * tiles;
}

template <class T, class Real, class Operand>
class Blocks {
 public:
  Blocks(const math::ConvGather& gather, const T* source, const Operand* filter, const Results<Real>& results)
      : shape_(gather.source()), layout_(gather), source_(source), filter_(filter), results_(&results) {}

  Index tasks() const { return blocks_ * layout_.panels.count(); }

  void run(Index begin, Index end) {
    const MapTiles<SourceTransform, T, Real> transform_source(shape_, source_, 0);
    const Index most_rows = divide_up(units_, blocks_) * unit;
    point_pitch_ = staggered<Operand>(most_rows * layout_.depth);
    transformed_ = thread_scratch<Operand>(1, points * point_pitch_);
    sums_ = thread_scratch<Real>(2, (most_rows + tile_rows(1)) * sums_pitch);
    if constexpr (scaled) steps_ = thread_scratch<Real>(3, most_rows * padded_points);
    const int panels = layout_.panels.count();
    for (Index task = begin; task < end; ++task) {
      const auto panel = static_cast<int>(task % panels);
      if (task == begin || panel == 0) transform_block(task / panels, transform_source);
      layout_.panels.with_vectors(panel, [&](auto vectors) { multiply<vectors()>(panel); });
      write_results(panel);
    }
  }

 private:
  using Layout = FilterLayout<Real, Operand>;
  using Lanes = VectorLanes<Real>;
  using Value = typename Lanes::Value;
  static constexpr bool scaled = Layout::scaled;
  static constexpr int widest = Panels<Real>::widest;
  /// Blocks are cut at multiples of the widest panel's tile height.
  static constexpr int unit = tile_rows(most_tile_vectors);
  /// The filter is read anew for each block. Half or twice as many make little difference.
  static constexpr Index block_units = 10;
  static constexpr Index sums_pitch = Index{points} * widest + cache_line / sizeof(Real);
  static constexpr int padded_points = round_up(points, Lanes::count);

  void transform_block(Index block, const MapTiles<SourceTransform, T, Real>& transform_source) {
    first_tile_ = units_ * block / blocks_ * unit;
    tiles_ = static_cast<int>(std::min(units_ * (block + 1) / blocks_ * unit, tile_shape_.pixels()) - first_tile_);
    const int channels = shape_.channels;
    for (Index tile = 0; tile < tiles_; ++tile) {
      Operand* to = transformed_ + tile * channels;
      if constexpr (scaled) {
        const Index pitch = staggered<Real>(channels);
        Real* values = thread_scratch<Real>(4, points * pitch);
        transform_source(first_tile_ + tile, 0, channels, values, pitch);
        encode(values, pitch, to, steps_ + tile * padded_points);
      } else {
        transform_source(first_tile_ + tile, 0, channels, to, point_pitch_);
      }
    }
  }

  /// Scales each point's channels to integers.
  [[gnu::flatten]] void encode(const Real* values, Index pitch, Operand* codes, Real* steps) const {
    const int channels = shape_.channels;
    const int last = channels - Lanes::count;
    const Index point_pitch = point_pitch_;
    alignas(cache_line) Real factors[padded_points] = {};
    for (int point = 0; point < points; ++point) {
      Value squares(0);
      for (int whole = 0; whole < channels; whole += Lanes::count) {
        const Value value = Lanes::load(values + point * pitch + std::min(whole, last));
        squares = xsimd::fma(value, value, squares);
      }
      factors[point] = Lanes::sum(squares);
    }
    for (int point = 0; point < points; point += Lanes::count) {
      const Value step = code_step(Lanes::load(factors + point));
      Lanes::store(steps + point, step);
      Lanes::store(factors + point, Value(1) / step);
    }
    for (int point = 0; point < points; ++point, values += pitch, codes += point_pitch) {
      const Value factor(factors[point]);
      for (int whole = 0; whole < channels; whole += Lanes::count) {
        const int channel = std::min(whole, last);
        Lanes::store(codes + channel, nearbyint(Lanes::load(values + channel) * factor));
      }
    }
  }

  template <int vectors>
  [[gnu::flatten]] void multiply(int panel) const {
    using Sums = Tile<Operand, vectors>;
    const Index channels = layout_.depth;
    const Index depth = channels / Layout::group;
    const Index point_size = channels * Sums::width;
    const Operand* filter = filter_ + layout_.panel_offset(panel);
    const Index steps = depth * divide_up(tiles_, Sums::rows);
    for (Index point = 0; point < points; ++point, filter += point_size) {
      const Operand* rows = transformed_ + point * point_pitch_;
      Lookahead next_point[] = {Lookahead::over(filter, point_size, point_size, steps),
                                Lookahead::over(rows, point_pitch_, tiles_ * channels, steps)};
      for (Index first = 0; first < tiles_; first += Sums::rows) {
        const Operand* starts[Sums::rows];
        for (Index r = 0; r < Sums::rows; ++r) starts[r] = rows + std::min<Index>(first + r, tiles_ - 1) * channels;
        Sums tile(nullptr);
        tile.accumulate(starts, 0, Layout::group, filter, depth, next_point);
        Real* to = sums_ + first * sums_pitch + point * widest;
        if constexpr (scaled) {
          const Real* scales =
              reinterpret_cast<const Real*>(filter_ + layout_.scales_offset(panel)) + point * Sums::width;
          const Real* row_steps = steps_ + point;
          const Index last = tiles_ - 1;
          tile.for_each_sum([&](const auto& sum, Index r, Index column) {
            const Value step(row_steps[std::min(first + r, last) * padded_points]);
            Lanes::store(to + r * sums_pitch + column, to_float(sum) * step * Lanes::load(scales + column));
          });
        } else {
          tile.store(to, sums_pitch);
        }
      }
    }
  }

  /// The destination's pixels in a tile, row by row.
  Extent list_pixels(Index tile, Index* pixels) const {
    Position at = tile_shape_.position(tile);
    at.y *= tile_side;
    at.x *= tile_side;
    const Extent extent = shape_.extents[at.level];
    const Extent inside{std::min(tile_side, extent.height - at.y), std::min(tile_side, extent.width - at.x)};
    const Index corner = shape_.pixel(at);
    for (Index y = 0; y < inside.height; ++y) {
      for (int x = 0; x < inside.width; ++x) *pixels++ = corner + y * extent.width + x;
    }
    return inside;
  }

  void prefetch(ResultBlock block) const {
    // A step is an element.
    for (const Lookahead& map : results_->lookaheads(0, 1, 1)) {
      for (int i = 0; map.bytes_per_step > 0 && i < block.count; ++i) {
        map.after(block.pixels[i] * layout_.panels.columns + block.first_channel).advance(block.channels);
      }
    }
  }

  [[gnu::flatten]] void write_results(int panel) const {
    constexpr int area = tile_side * tile_side;
    const int first_channel = layout_.panels.first(panel);
    const int used = layout_.panels.used(panel);
    alignas(cache_line) Real results[area][widest];
    Index pixels[2][area];
    Extent next = list_pixels(first_tile_, pixels[0]);
    for (int tile = 0; tile < tiles_; ++tile) {
      const Extent inside = next;
      if (tile + 1 < tiles_) {
        next = list_pixels(first_tile_ + tile + 1, pixels[1 - tile % 2]);
        prefetch({pixels[1 - tile % 2], static_cast<int>(next.area()), first_channel, used});
      }
      for (int column = 0; column < used; column += Lanes::count) {
        const Real* from = sums_ + tile * sums_pitch + column;
        transform<ResultTransform>([&](Index point) { return Lanes::load(from + point * widest); },
                                   [&](int i, Value value) { Lanes::store(results[i] + column, value); });
      }
      for (int y = 1; inside.width < tile_side && y < inside.height; ++y) {
        std::memmove(results + y * inside.width, results + y * tile_side, sizeof results[0] * inside.width);
      }
      results_->write({pixels[tile % 2], static_cast<int>(inside.area()), first_channel, used}, results[0], widest);
    }
  }

  Shape shape_;
  Layout layout_;
  const T* source_;
  const Operand* filter_;
  const Results<Real>* results_;
  Shape tile_shape_ = tiles_of(shape_);
  Index units_ = divide_up(tile_shape_.pixels(), Index{unit});
  /// With fewer panels than threads, enough for each thread to have as many. No sum depends on where blocks are cut.
  Index blocks_ = std::min(units_, round_up<Index>(divide_up(units_, block_units),
                                                   divide_up(omp_get_max_threads(), layout_.panels.count())));

  Index first_tile_ = 0;
  int tiles_ = 0;
  Operand* transformed_ = nullptr;  ///< [point][tile][channel]
  Index point_pitch_ = 0;
  Real* steps_ = nullptr;  ///< [tile][point], the scales of integer operands.
  Real* sums_ = nullptr;   ///< [tile][point][panel width]
};

template <class T, class Real, class Operand>
void convolve(const math::ConvGather& gather, const T* source, const Operand* filter, const Results<Real>& results) {
  const Blocks<T, Real, Operand> blocks(gather, source, filter, results);
  parallel_ranges(blocks.tasks(), gather.source().elements(),
                  [&](Index begin, Index end) { Blocks(blocks).run(begin, end); });
}

}  // namespace pomona::cpu::winograd
