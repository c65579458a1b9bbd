// The first half of an inverted residual block, a row at a time. The expanded map exists only as a ring of a few rows,
// [vector of channels][row][x], with zeros around each, so the depthwise filter reads in order and meets no edges.
#pragma once

#include "pomona/cpu/fused/pointwise.hpp"
#include "pomona/math/depthwise.hpp"
#include "pomona/math/inverted_residual.hpp"

namespace pomona::cpu {

template <class T, class Real>
class FilteredRows {
 public:
  /// Some panels of the channels, on the output rows from `begin` to `end` of one image.
  FilteredRows(const math::ExpandAndFilter<T, Real>& kernel, int image, int first_panel, int end_panel, int begin,
               int end)
      : kernel_(kernel),
        first_panel_(first_panel),
        end_panel_(end_panel),
        first_row_(std::max(begin * stride_ - pad_, 0)),
        end_row_(std::min((end - 1) * stride_ + pad_ + 1, input_.height)),
        x_(kernel.x + image * input_.area() * inputs_) {
    const Index size = divide_up(channels_, lanes) * plane_pitch_ + row_pitch_;
    planes_ = thread_scratch<Real>(rows_slot, size);
    zeros_ = planes_ + size - row_pitch_;
    std::fill_n(zeros_, row_pitch_, Real(0));
    for (int channel = 0; channel < channels_; channel += lanes) prepare_plane(channel);
  }

  /// Rows go from top to bottom. `row` and `sums`, which may be null, have all of the block's channels.
  [[gnu::noinline]] void write(int y, T* row, Real* sums) {
    while (next_row_ < std::min(y * stride_ + pad_ + 1, end_row_)) expand_rows();
    math::with_depthwise_window(kernel_.depthwise, [&]<int Size, int Stride> {
      Index rows[Size];
      for (int i = 0; i < Size; ++i) rows[i] = y * Stride + i - pad_;
      for (Index& one : rows) one = one < 0 || one >= input_.height ? -1 : ring_offset(static_cast<int>(one));
      for (int channel = 0; channel < channels_; channel += lanes) filter<Size, Stride>(rows, channel, row, sums);
    });
  }

 private:
  using Lanes = VectorLanes<Real>;
  using Value = typename Lanes::Value;
  static constexpr int lanes = Lanes::count;
  /// As many sums as keep both multiply-add units busy.
  static constexpr int strip = 8;

  /// A plane holds its taps, its bias and then its rows.
  Real* plane(int channel) const { return planes_ + channel / lanes * plane_pitch_; }
  Index ring_offset(int y) const { return (taps_ + 1) * lanes + (y - first_row_) % ring_rows_ * row_pitch_; }

  void prepare_plane(int channel) {
    Real* to = plane(channel);
    std::fill_n(to, (taps_ + 1) * lanes, Real(0));
    for (Index tap = 0; tap <= taps_; ++tap) {
      const Real* from = tap < taps_ ? kernel_.taps + tap * panels_.columns : kernel_.bias;
      convert<Real>(from + first_channel_ + channel, std::min(lanes, channels_ - channel), to + tap * lanes);
    }
    for (int y = first_row_; y < first_row_ + ring_rows_; ++y) {
      Real* row = to + ring_offset(y);
      std::fill_n(row, pad_ * lanes, Real(0));
      std::fill(row + Index{pad_ + input_.width} * lanes, row + row_pitch_, Real(0));
    }
  }

  void expand_rows() {
    const int rows = std::min(rows_at_once_, end_row_ - next_row_);
    const int count = rows * input_.width;
    const T* pixels = x_ + Index{next_row_} * input_.width * inputs_;
    const Index start = ring_offset(next_row_) + pad_ * lanes;
    next_row_ += rows;
    if (!kernel_.expand.weights) return copy_rows(pixels + first_channel_, rows, start);
    const auto* operands = as_operands<Real>(pixels, count * inputs_);
    for (int panel = first_panel_; panel < end_panel_; ++panel) {
      Pointwise(kernel_.expand)
          .apply(panel, operands, count, kernel_.activation,
                 {plane(panels_.first(panel) - first_channel_) + start, lanes, plane_pitch_, input_.width,
                  row_pitch_ - Index{input_.width} * lanes});
    }
  }

  [[gnu::flatten]] void copy_rows(const T* pixels, int rows, Index start) const {
    const Index width = input_.width, inputs = inputs_;
    for (int row = 0; row < rows; ++row, pixels += width * inputs, start += row_pitch_) {
      for_each_lanes<Real>(channels_, [&]<class Some>(Some /*lanes*/, int channel) {
        Real* to = plane(channel) + start + channel % lanes;
        for (Index x = 0; x < width; ++x) Some::store(to + x * lanes, Some::load(pixels + x * inputs + channel));
      });
    }
  }

  template <int Size, int Stride>
  [[gnu::flatten]] void filter(const Index (&offsets)[Size], int channel, T* to, Real* sums) const {
    const Real* taps = plane(channel);
    const Real* rows[Size];
    for (int i = 0; i < Size; ++i) rows[i] = offsets[i] < 0 ? zeros_ : taps + offsets[i];
    const int width = kernel_.depthwise.output.extents[0].width;
    const Index pitch = panels_.columns;
    const Activation activation = kernel_.activation;
    const bool whole = channel + lanes <= channels_;
    to += first_channel_ + channel;
    Value total(0);
    for (int x = 0; x < width; x += strip) {
      Value results[strip];
      POMONA_UNROLL
      for (Value& result : results) result = Lanes::load(taps + Size * Size * lanes);
      for (int row = 0; row < Size; ++row) {
        const Real* sources = rows[row] + Index{x} * Stride * lanes;
        POMONA_UNROLL
        for (int column = 0; column < Size; ++column) {
          const Value tap = Lanes::load(taps + (row * Size + column) * lanes);
          POMONA_UNROLL
          for (int i = 0; i < strip; ++i)
            results[i] = xsimd::fma(Lanes::load(sources + (i * Stride + column) * lanes), tap, results[i]);
        }
      }
      POMONA_UNROLL
      for (int i = 0; i < strip; ++i, to += pitch) {
        if (x + i == width) break;
        const Value result = math::activate(activation, results[i]);
        total += result;
        store(to, result, whole);
      }
    }
    if (sums) store(sums + first_channel_ + channel, total, whole);
  }

  /// Widths are multiples of eight, so a vector that is not whole is half used.
  template <class To>
  static void store(To* to, Value value, bool whole) {
    if (whole || lanes <= 8) return Lanes::store(to, value);
    To all[lanes];
    Lanes::store(all, value);
    std::memcpy(to, all, sizeof all / 2);
  }

  const math::ExpandAndFilter<T, Real>& kernel_;
  Extent input_ = kernel_.depthwise.input.extents[0];
  int stride_ = kernel_.depthwise.stride;
  int pad_ = kernel_.depthwise.padding();
  Index taps_ = Index{kernel_.depthwise.kernel} * kernel_.depthwise.kernel;
  Panels<Real> panels_{kernel_.depthwise.input.channels};
  int inputs_ = kernel_.expand.weights ? kernel_.expand.inputs : panels_.columns;

  int first_panel_, end_panel_;
  int first_channel_ = panels_.first(first_panel_);
  int channels_ = std::min(panels_.first(end_panel_), panels_.columns) - first_channel_;
  int first_row_, end_row_;
  int next_row_ = first_row_;
  const T* x_;

  /// Short rows are expanded several at a time, to fill the tiles.
  int rows_at_once_ = divide_up(100, input_.width);
  int ring_rows_ = round_up(2 * pad_ + rows_at_once_, rows_at_once_);
  Index row_pitch_ = Index{round_up(kernel_.depthwise.output.extents[0].width, strip) * stride_ + 2 * pad_} * lanes;
  Index plane_pitch_ = staggered<Real>((taps_ + 1) * lanes + ring_rows_ * row_pitch_);
  Real* planes_;
  Real* zeros_;
};

}  // namespace pomona::cpu
