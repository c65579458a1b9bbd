// Dense convolution on a CPU: which method does each pass. A packed filter opens with a header that says how it was
// packed, and so how it is to be multiplied.
#pragma once

#include "pomona/cpu/conv/direct_gradient.hpp"
#include "pomona/cpu/conv/int8.hpp"
#include "pomona/cpu/conv/winograd_gradient.hpp"
#include "pomona/cpu/traversals.hpp"
#include "pomona/math/norm.hpp"

namespace pomona::cpu {

enum class ConvMethod { direct, winograd, int8 };

struct alignas(cache_line) FilterHeader {
  ConvMethod method = ConvMethod::direct;
  math::InputCodes input;
  /// That of math::PackLayerFilter.
  int layer = -1;

  static FilterHeader of(const void* packed) {
    FilterHeader header;
    std::memcpy(&header, packed, sizeof header);
    return header;
  }
};

template <class T>
inline constexpr bool runs_int8 = std::is_same_v<T, Bf16> && has_integer_products;

/// In elements of T.
template <class T, class Real>
Index packed_filter_size(const math::ConvGather& gather) {
  using Transformed = winograd::OperandFor<T, Real>;
  Index bytes = DirectPhase<Real, Multiplicand<T>>::packed_size(gather) * Index{sizeof(Multiplicand<T>)};
  if constexpr (runs_int8<T>) bytes = std::max(bytes, Int8Filter::bytes<Real>(gather));
  if (winograd::suits(gather))
    bytes = winograd::FilterLayout<Real, Transformed>(gather).size() * Index{sizeof(Transformed)};
  return (Index{sizeof(FilterHeader)} + bytes) / Index{sizeof(T)};
}

template <class T, class Real>
void run(const math::PackLayerFilter<T, Real>& kernel) {
  const math::ConvGather& gather = kernel.filter.gather;
  const FilterPanels<Real> filter{gather, kernel.filter.weights, kernel.filter.scale};
  void* body = kernel.filter.packed + sizeof(FilterHeader) / sizeof(T);
  FilterHeader header{.layer = kernel.layer};
  // Winograd in 16 bits has half the steps of a direct convolution in 8.
  if (winograd::suits(gather)) {
    header.method = ConvMethod::winograd;
    winograd::pack_filter(filter, static_cast<winograd::OperandFor<T, Real>*>(body));
  } else if (runs_int8<T> && kernel.input_range && suits_int8(gather)) {
    if constexpr (runs_int8<T>) {
      header.method = ConvMethod::int8;
      header.input = math::InputCodes::over(kernel.input_range[0], kernel.input_range[1]);
      Int8Filter::pack(filter, header.input, body);
    }
  } else {
    pack_direct_filter(filter, static_cast<Multiplicand<T>*>(body), [](auto... /*panel*/) {});
  }
  std::memcpy(static_cast<void*>(kernel.filter.packed), &header, sizeof header);
}

template <class T, class Real>
void run(const math::PackFilter<T, Real>& kernel) {
  run(math::PackLayerFilter<T, Real>{kernel, -1, nullptr});
}

template <class T, class Real>
void convolve(const math::ConvGather& gather, const T* source, const T* packed, const Results<Real>& results) {
  const FilterHeader header = FilterHeader::of(packed);
  const void* body = packed + sizeof header / sizeof(T);
  if (header.method == ConvMethod::winograd) {
    winograd::convolve(gather, source, static_cast<const winograd::OperandFor<T, Real>*>(body), results);
  } else if (header.method == ConvMethod::direct) {
    convolve_directly(gather, source, static_cast<const Multiplicand<T>*>(body), PlainConversion<Real>{}, results);
  } else if constexpr (runs_int8<T>) {
    const Int8Filter filter(gather, header.input, body);
    convolve_directly(gather, source, filter.codes(), filter, results);
  }
}

template <class T, class Real, class Out>
void run(math::Convolve<T, Real, Out> kernel) {
  if (const math::Shortcut<T>& shortcut = kernel.extras.shortcut; shortcut.source) {
    // The destination holds the shortcut's sums meanwhile, since the two may be multiplied by different methods.
    const math::Convolve<T, Real, Out> first{{shortcut.geometry, math::ConvPass::forward},
                                             shortcut.source,
                                             shortcut.packed_filter,
                                             kernel.bias,
                                             kernel.residual,
                                             Activation::none,
                                             kernel.destination};
    convolve(first.gather, first.source, first.packed_filter, ConvResults(first));
    kernel.bias = nullptr;
    kernel.residual = kernel.destination;
  }
  convolve(kernel.gather, kernel.source, kernel.packed_filter, ConvResults(kernel));
  if (kernel.extras.moments) {
    sum_chunks<Real, math::ConvChunk>(
        math::SumMoments<Out, Real>{kernel.gather.destination(), kernel.destination, kernel.extras.moments});
  }
}

template <class T, class Real>
int filter_gradient_splits(const math::ConvGeometry& geometry) {
  return winograd::suits_gradient(geometry) ? winograd::GradientBlocks<T, Real>::tasks(geometry).splits
                                            : DirectGradientBlocks<T, Real>::tasks(geometry).splits;
}

template <class T, class Real>
void run(const math::FilterGradient<T, Real>& kernel) {
  winograd::suits_gradient(kernel.geometry) ? run_gradient_tasks<winograd::GradientBlocks<T, Real>>(kernel)
                                            : run_gradient_tasks<DirectGradientBlocks<T, Real>>(kernel);
}

}  // namespace pomona::cpu
