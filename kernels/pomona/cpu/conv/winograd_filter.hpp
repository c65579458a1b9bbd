// A filter packed for Winograd convolution: [panel][point][step][panel width][group].
//
// The transforms magnify rounding too much for bf16's 8 bits, so bf16 maps are multiplied as 16-bit integers, which is
// as quick. Each vector of channels that meets another in a dot product is scaled to one length. The product then
// cannot overflow, and a typical element of 256 keeps 12 bits. The filter's scales, [panel][point][panel width], follow
// its codes.
#pragma once

#include "pomona/cpu/conv/filter_panels.hpp"
#include "pomona/cpu/conv/winograd_transforms.hpp"

namespace pomona::cpu::winograd {

template <class T, class Real>
using OperandFor = std::conditional_t<std::is_same_v<T, Bf16> && has_integer_products, std::int16_t, Real>;

/// What one code stands for in a vector with this sum of squares.
template <class Value>
Value code_step(Value squares) {
  constexpr float length = 32'000;
  return sqrt(squares + Value(1e-34F)) * Value(1 / length);
}

template <class Real, class Operand>
struct FilterLayout {
  static constexpr int group = DotProduct<Operand>::group;
  static constexpr bool scaled = std::is_integral_v<Operand>;
  Index depth;
  Panels<Real> panels;

  explicit FilterLayout(const math::ConvGather& gather)
      : depth(gather.source().channels), panels{gather.destination().channels} {}

  Index panel_offset(int panel) const { return panels.first(panel) * depth * points; }
  /// In Operands, from the start.
  Index scales_offset(int panel) const {
    return panel_offset(panels.count()) + Index{panels.first(panel)} * points * group;
  }
  Index size() const { return scales_offset(scaled ? panels.count() : 0); }
};

template <class Real, class Operand>
[[gnu::flatten]] void pack_panel(const FilterPanels<Real>& filter, int panel, Operand* packed) {
  using Layout = FilterLayout<Real, Operand>;
  using Lanes = VectorLanes<Real>;
  using Value = typename Lanes::Value;
  const Layout layout(filter.gather);
  const Index width = layout.panels.width(panel);
  const Index tap_pitch = staggered<Real>(layout.depth * width);
  Real* taps = thread_scratch<Real>(0, 9 * tap_pitch);
  const math::PhaseAxis axis = filter.gather.axis(0);
  for (int tap = 0; tap < 9; ++tap) filter.read_tap(axis, axis, tap / 3, tap % 3, panel, taps + tap * tap_pitch);
  const auto transform_channel = [&](Index channel, auto&& write) {
    for (Index column = 0; column < width; column += Lanes::count) {
      const Real* from = taps + channel * width + column;
      transform<FilterTransform>([&](int tap) { return Lanes::load(from + tap * tap_pitch); },
                                 [&](int point, Value value) { write(point, column, value); });
    }
  };
  Operand* to = packed + layout.panel_offset(panel);
  const Index point_pitch = layout.depth * width;

  if constexpr (!Layout::scaled) {
    for (Index channel = 0; channel < layout.depth; ++channel) {
      transform_channel(channel, [&](int point, Index column, Value value) {
        Lanes::store(to + point * point_pitch + channel * width + column, value);
      });
    }
  } else {
    constexpr int widest = Panels<Real>::widest;
    alignas(cache_line) Real factors[points][widest] = {};
    for (Index channel = 0; channel < layout.depth; ++channel) {
      transform_channel(channel, [&](int point, Index column, Value value) {
        Lanes::store(factors[point] + column, xsimd::fma(value, value, Lanes::load(factors[point] + column)));
      });
    }
    Real* scales = reinterpret_cast<Real*>(packed + layout.scales_offset(panel));
    for (int point = 0; point < points; ++point) {
      for (Index column = 0; column < width; column += Lanes::count) {
        const Value step = code_step(Lanes::load(factors[point] + column));
        Lanes::store(scales + point * width + column, step);
        Lanes::store(factors[point] + column, Value(1) / step);
      }
    }
    alignas(cache_line) Operand codes[points][Layout::group][widest];
    for (Index channel = 0; channel < layout.depth; ++channel) {
      const Index member = channel % Layout::group;
      transform_channel(channel, [&](int point, Index column, Value value) {
        Lanes::store(codes[point][member] + column, nearbyint(value * Lanes::load(factors[point] + column)));
      });
      for (int point = 0; member == Layout::group - 1 && point < points; ++point) {
        interleave(codes[point][0], widest, width, to + point * point_pitch + (channel - member) * width);
      }
    }
  }
}

template <class Real, class Operand>
void pack_filter(const FilterPanels<Real>& filter, Operand* packed) {
  parallel_ranges(filter.panels.count(), FilterLayout<Real, Operand>(filter.gather).size(),
                  [&](Index begin, Index end) {
                    for (Index panel = begin; panel < end; ++panel) pack_panel(filter, static_cast<int>(panel), packed);
                  });
}

}  // namespace pomona::cpu::winograd
