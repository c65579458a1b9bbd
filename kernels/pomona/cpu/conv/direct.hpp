// Dense convolution and its input gradient on a CPU, as an indirect GEMM: the tile's rows are pointers into the source,
// so no patch matrix is stored. Only windows that cross the left or right edge are copied, unless the source has to be
// converted before it is multiplied.
#pragma once

#include "pomona/cpu/conv/direct_filter.hpp"
#include "pomona/cpu/conv/results.hpp"
#include "pomona/cpu/conv/window.hpp"
#include "pomona/cpu/pixel_runs.hpp"

namespace pomona::cpu {

/// One thread's share of one phase, a block of destination pixels at a time. For integer operands, the Conversion also
/// turns their sums back into real ones.
template <class T, class Real, class Operand, class Conversion>
class DirectBlocks {
 public:
  using Phase = DirectPhase<Real, Operand>;
  /// A multiple of every tile height.
  static constexpr int block_pixels = 96;

  DirectBlocks(const math::ConvGather& gather, const Phase& phase, const T* source, const Operand* filter,
               const Conversion& conversion, const Results<Real>& results)
      : gather_(gather), phase_(phase), source_(source), filter_(filter), conversion_(conversion), results_(&results) {
    for (Extent& extent : places_.extents)
      extent = {phase.down.places(extent.height), phase.across.places(extent.width)};
  }

  Index tasks() const { return divide_up(places_.pixels(), Index{block_pixels}) * phase_.panels.count(); }

  void run(Index begin, Index end) {
    const Index rows = Index{block_pixels} * phase_.down.taps;
    copies_ = thread_scratch<Operand>(0, (rows + 1) * run_);
    rows_ = thread_scratch<const Operand*>(1, rows);
    conversion_.pad(copies_, run_);
    const int panels = phase_.panels.count();
    for (Index task = begin; task < end; ++task) {
      const auto panel = static_cast<int>(task % panels);
      if (task == begin || panel == 0) point_at_block(task / panels);
      phase_.panels.with_vectors(panel, [&](auto vectors) { multiply<vectors()>(panel); });
    }
  }

 private:
  static constexpr int group = Phase::group;
  /// A filter of this many groups stays in the second-level cache.
  static constexpr Index resident_filter = 1 << 16;

  /// Fills rows_[filter row][pixel]. The first run of copies_ is padding.
  [[gnu::flatten]] void point_at_block(Index block) {
    const Shape& source = gather_.source();
    const math::PhaseAxis& down = phase_.down;
    const math::PhaseAxis& across = phase_.across;
    const Index first = block * block_pixels;
    pixels_ = static_cast<int>(std::min<Index>(block_pixels, places_.pixels() - first));
    std::fill_n(rows_, block_pixels * down.taps, copies_);
    // A last, partial group reaches into the next pixels, which the filter multiplies by zero.
    const int spare_pixels = divide_up(static_cast<int>(run_), source.channels) - across.taps;
    const Index stride = Index{across.stride} * source.channels;
    Operand* copy = copies_ + run_;
    for_each_run(places_, first, first + pixels_, block_pixels, [&](Position at, Index place, int length) {
      const Index start = gather_.destination().pixel(
          {at.level, at.image, down.origin + at.y * down.step, across.origin + at.x * across.step});
      for (Index i = 0; i < length; ++i) destinations_[place - first + i] = start + i * across.step;

      const Windows<T> windows(source_, source, at, length, down, across, spare_pixels);
      for (int row = 0; row < down.taps; ++row) {
        if (!windows.has_row(row)) continue;
        const Operand** pointers = rows_ + Index{row} * block_pixels + (place - first);
        int next = 0;
        // Windows that touch or overlap share one copy.
        const auto copy_until = [&](int end) {
          while (next < end) {
            const int count = stride <= run_ ? end - next : 1;
            copy_windows(windows, next, row, (count - 1) * stride + run_, copy);
            for (Index i = 0; i < count; ++i) pointers[next++] = copy + i * stride;
            copy += (count - 1) * stride + run_;
          }
        };
        if constexpr (std::is_same_v<Operand, T>) {
          copy_until(windows.first_whole);
          for (; next < windows.end_whole; ++next) pointers[next] = windows.element(next, row);
        }
        copy_until(length);
      }
      const Index after = source.pixel(
          {at.level, at.image, at.y * down.stride + down.offset + down.taps - 1, (at.x + length) * across.stride});
      next_source_ = {after * source.channels, block_pixels * stride};
    });
  }

  [[gnu::noinline, gnu::flatten]] void copy_windows(const Windows<T>& windows, int first, int row, Index count,
                                                    Operand* to) const {
    windows.copy(first, row, 0, count, Conversion(conversion_), to);
  }

  /// While the steps from `begin` to `end` are multiplied: the filter's next piece, and this panel's share of the next
  /// block. Memory gives whole rows of that sooner than it would the panel's own columns.
  [[gnu::noinline]] std::span<Lookahead> look_ahead(int panel, Index begin, Index end, int tiles,
                                                    Lookahead (&all)[5]) const {
    const Panels<Real>& panels = phase_.panels;
    const Index steps = std::max<Index>(end - begin, 1) * tiles;
    const Index step_size = Index{panels.width(panel)} * group;
    Lookahead* last = all;
    if (panels.padded_columns() * phase_.steps() > resident_filter) {
      const bool wraps = end == phase_.steps() && panel + 1 == panels.count();
      const Index next = wraps ? phase_.offset : phase_.panel_offset(panel) + end * step_size;
      *last++ = Lookahead::over(filter_, next, (end - begin) * step_size, steps);
    }
    if (end < phase_.steps()) return {all, last};
    const Index share = divide_up<Index>(next_source_.count, panels.count());
    *last++ = Lookahead::over(source_, next_source_.first + panel * share, share, steps);
    const Index next_result =
        (destinations_[pixels_ - 1] + 1) * panels.columns + Index{panels.first(panel)} * block_pixels;
    last =
        std::ranges::copy(results_->lookaheads(next_result, Index{panels.used(panel)} * block_pixels, steps), last).out;
    return {all, std::remove_if(all, last, [](const Lookahead& one) { return one.bytes_per_step == 0; })};
  }

  template <int vectors>
  [[gnu::flatten]] void multiply(int panel) const {
    using Sums = Tile<Operand, vectors>;
    alignas(cache_line) typename Sums::Sum unfinished[block_pixels * Sums::width];
    alignas(cache_line) Real finished[Sums::rows * Sums::width];
    const Operand* filter = filter_ + phase_.panel_offset(panel);
    ResultBlock block{nullptr, 0, phase_.panels.first(panel), phase_.panels.used(panel)};
    // A long filter goes a piece at a time, so that its part of the panel stays in the second-level cache.
    const Index depth = phase_.steps();
    const Index row_steps = phase_.steps_per_row;
    const Index piece = row_steps <= 256 ? depth : std::min<Index>(row_steps, 1024);
    Index begin = 0;
    do {
      const Index end = std::min(begin + piece, depth);
      const Index first_row = begin / std::max<Index>(row_steps, 1);
      Lookahead ahead[5];
      const std::span<Lookahead> lookaheads = look_ahead(panel, begin, end, block_pixels / Sums::rows, ahead);
      for (int pixel = 0; pixel < pixels_; pixel += Sums::rows) {
        block.pixels = destinations_ + pixel;
        block.count = std::min(Sums::rows, pixels_ - pixel);
        Sums tile(begin > 0 ? unfinished + pixel * Sums::width : nullptr);
        for (Index row = first_row, at = begin; at < end; at = ++row * row_steps) {
          tile.accumulate(rows_ + row * block_pixels + pixel, (at - row * row_steps) * group, group,
                          filter + at * Sums::width * group, std::min(end, (row + 1) * row_steps) - at, lookaheads);
        }
        if (end < depth) {
          tile.store(unfinished + pixel * Sums::width);
          continue;
        }
        if constexpr (std::is_integral_v<Operand>) {
          conversion_.store(tile, block.first_channel, finished);
        } else {
          tile.store(finished);
        }
        results_->write(block, finished, Sums::width);
      }
      begin = end;
    } while (begin < depth);
  }

  math::ConvGather gather_;
  Phase phase_;
  const T* source_;
  const Operand* filter_;
  Conversion conversion_;
  const Results<Real>* results_;
  Shape places_ = gather_.destination();
  Index run_ = phase_.steps_per_row * group;
  Operand* copies_ = nullptr;
  const Operand** rows_ = nullptr;
  /// The elements that follow the last window, which the next block is likely to read.
  struct {
    Index first, count;
  } next_source_{};
  int pixels_ = 0;
  Index destinations_[block_pixels] = {};
};

template <class T, class Real, class Operand, class Conversion>
void convolve_directly(const math::ConvGather& gather, const T* source, const Operand* filter,
                       const Conversion& conversion, const Results<Real>& results) {
  using Blocks = DirectBlocks<T, Real, Operand, Conversion>;
  const Index cost = gather.source().elements() + Blocks::Phase::packed_size(gather);
  Blocks::Phase::for_each(gather, [&](const typename Blocks::Phase& phase) {
    const Blocks blocks(gather, phase, source, filter, conversion, results);
    parallel_ranges(blocks.tasks(), cost, [&](Index begin, Index end) { Blocks(blocks).run(begin, end); });
  });
}

}  // namespace pomona::cpu
