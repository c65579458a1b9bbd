// Direct convolution in 8 bits. The source becomes unsigned codes as a block of it is copied, over a range that was
// calibrated, and each output channel's weights become signed codes of their own scale. Maps stay as they are in
// memory.
#pragma once

#include "pomona/cpu/conv/direct.hpp"
#include "pomona/math/int8.hpp"

namespace pomona::cpu {

/// Whether 8 bits are worth their error. Shallow or narrow layers are bound by memory instead, and are the most
/// delicate.
inline bool suits_int8(const math::ConvGather& gather) {
  return gather.source().channels >= 64 && gather.destination().channels >= 64;
}

/// A packed filter is a table of scales, a table of offsets, and then the codes.
class Int8Filter {
 public:
  using Operand = Int8Multiplicand;

  Int8Filter(const math::ConvGather& gather, math::InputCodes input, const void* packed)
      : input_(input),
        columns_(round_up(gather.destination().channels, cache_line)),
        scales_(static_cast<const float*>(packed)) {}

  template <class Real>
  static Index bytes(const math::ConvGather& gather) {
    return Index{2 * sizeof(Real)} * round_up(gather.destination().channels, cache_line) +
           DirectPhase<Real, Operand>::packed_size(gather) * Index{sizeof(Operand)};
  }

  template <class Real>
  static void pack(const FilterPanels<Real>& filter, math::InputCodes input, void* packed) {
    const Index columns = Int8Filter(filter.gather, input, packed).columns_;
    Real* scales = static_cast<Real*>(packed);
    Real* offsets = scales + columns;
    pack_direct_filter(filter, reinterpret_cast<Operand*>(offsets + columns), [&](int panel, Real* values, Index rows) {
      using Lanes = VectorLanes<Real>;
      using Value = typename Lanes::Value;
      const Index width = filter.panels.width(panel);
      for (Index column = 0; column < width; column += Lanes::count) {
        Value largest(0);
        for (Index row = 0; row < rows; ++row) largest = max(largest, abs(Lanes::load(values + row * width + column)));
        const Value step = math::weight_step(largest);
        Value total(0);
        for (Index row = 0; row < rows; ++row) {
          const Value code = nearbyint(Lanes::load(values + row * width + column) / step);
          Lanes::store(values + row * width + column, code);
          total += code;
        }
        const Index channel = filter.panels.first(panel) + column;
        Lanes::store(scales + channel, step * input.step);
        Lanes::store(offsets + channel, -total * input.zero * step * input.step);
      }
    });
  }

  const Operand* codes() const { return reinterpret_cast<const Operand*>(scales_ + 2 * columns_); }

  // The Conversion of direct.hpp.

  void operator()(const auto* from, int count, Operand* to) const {
    const float inverse = 1 / input_.step;
    for_each_lanes<float>(count, [&]<class Lanes>(Lanes /*lanes*/, int i) {
      using Value = typename Lanes::Value;
      // The store truncates, so a half is added. A NaN becomes the lowest code.
      const Value code = xsimd::fma(Lanes::load(from + i), Value(inverse), Value(input_.zero + 0.5F));
      using math::select;
      Lanes::store(to + i, math::at_most(select(code > Value(0), code, Value(0)), Value(math::InputCodes::highest)));
    });
  }

  void pad(Operand* to, Index count) const { std::fill_n(to, count, static_cast<Operand>(input_.zero)); }

  template <class Sums>
  void store(Sums& tile, int first_channel, float* matrix) const {
    using Lanes = VectorLanes<float>;
    const float* scales = scales_ + first_channel;
    const float* offsets = scales + columns_;
    tile.for_each_sum([&](const auto& sum, Index row, Index column) {
      Lanes::store(matrix + row * Sums::width + column,
                   xsimd::fma(to_float(sum), Lanes::load(scales + column), Lanes::load(offsets + column)));
    });
  }

 private:
  math::InputCodes input_;
  Index columns_;
  const float* scales_;
};

}  // namespace pomona::cpu
