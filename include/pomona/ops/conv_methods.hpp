// What differs between a dense and a depthwise convolution: how a filter is packed, applied and differentiated.
#pragma once

#include "pomona/math/conv.hpp"
#include "pomona/math/depthwise.hpp"
#include "pomona/ops/parameter_sums.hpp"

namespace pomona::ops {

template <class Backend>
concept HeedsConvExtras = Backend::heeds_conv_extras;

template <class Backend>
struct DenseMethod {
  using T = typename Backend::Element;
  using Real = typename Backend::Real;
  using Packed = T;
  static constexpr bool dense = true;
  static constexpr bool has_extras = HeedsConvExtras<Backend>;

  static Index packed_size(const math::ConvGather& gather) { return Backend::packed_filter_size(gather); }

  /// Tells apart the ways in which a back end packs one filter for maps of different sizes.
  static int layout(const math::ConvGather& gather) {
    if constexpr (requires { Backend::filter_layout(gather); }) return Backend::filter_layout(gather);
    return 0;
  }

  static void pack(Schedule<Backend>& s, const math::PackFilter<Packed, Real>& operands) {
    if constexpr (requires { Backend::packing(operands); }) {
      s.launch_with_others(Backend::packing(operands));
    } else {
      s.launch(operands);
    }
  }

  template <math::ConvPass pass, class Out>
  static void convolve(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* source, const Packed* filter,
                       const Real* bias, const Out* residual, Activation activation, Out* destination,
                       math::ConvExtras<T, Real> extras = {}) {
    const math::ConvGather gather{geometry, pass};
    if constexpr (requires { Backend::convolution_workspace(gather); }) {
      if (const math::ConvWorkspace needed = Backend::convolution_workspace(gather); needed.partials > 0) {
        extras.partials = s.template scratch<Real>(needed.partials);
        extras.arrivals = s.template counters<int>(needed.arrivals);
      }
    }
    s.launch(math::Convolve<T, Real, Out>{gather, source, filter, bias, residual, activation, destination, extras});
  }

  /// Each chunk of the result is one split's whole filter.
  static ChunkSums<Real> sum_filter_gradient(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* x,
                                             const T* dy) {
    const int splits = Backend::filter_gradient_splits(geometry);
    const ChunkSums<Real> sums{s.template allocate<Real>(splits * size(geometry)), splits, 1};
    s.launch(math::FilterGradient<T, Real>{geometry, x, dy, s.data(sums.partials)});
    return sums;
  }

  static void total(Schedule<Backend>& s, const math::ConvGeometry& geometry, const ChunkSums<Real>& sums,
                    math::Sink<Real> filter) {
    s.launch_with_others(math::TotalSplits<Real>{size(geometry), read_term(s, sums, size(geometry)), filter});
  }

 private:
  static Index size(const math::ConvGeometry& geometry) {
    return Index{geometry.output.channels} * geometry.patch_size();
  }
};

template <class Backend>
struct DepthwiseMethod {
  using T = typename Backend::Element;
  using Real = typename Backend::Real;
  using Packed = Real;
  static constexpr bool dense = false;
  static constexpr bool has_extras = false;

  static bool supports(int kernel, int stride) { return (kernel == 3 || kernel == 5) && (stride == 1 || stride == 2); }

  static Index packed_size(const math::ConvGather& gather) { return gather.geometry.patch_size(); }
  static int layout(const math::ConvGather& /*gather*/) { return 0; }

  static void pack(Schedule<Backend>& s, const math::PackFilter<Packed, Real>& operands) {
    const int size = operands.gather.geometry.kernel;
    s.launch_with_others(math::PackDepthwiseFilter<Real>{packed_size(operands.gather), size * size, operands.weights,
                                                         operands.scale, operands.packed});
  }

  template <math::ConvPass pass>
  static void convolve(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* source, const Packed* filter,
                       const Real* bias, const T* residual, Activation activation, T* destination,
                       const math::ConvExtras<T, Real>& /*extras*/) {
    const Shape strips = math::strips_of(math::ConvGather{geometry, pass}.destination());
    math::with_depthwise_window(geometry, [&]<int Size, int Stride> {
      s.launch(math::DepthwiseConvolve<T, Real, Size, Stride, pass>{strips, geometry, source, filter, bias, residual,
                                                                    activation, destination});
    });
  }

  static ChunkSums<Real> sum_filter_gradient(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* x,
                                             const T* dy) {
    const Shape strips = math::strips_of(geometry.output);
    const ChunkSums<Real> sums = allocate_chunk_sums(s, strips, geometry.kernel * geometry.kernel);
    math::with_depthwise_window(geometry, [&]<int Size, int Stride> {
      s.launch(math::SumDepthwiseFilterGradient<T, Real, Size, Stride>{strips, geometry, x, dy, s.data(sums.partials)});
    });
    return sums;
  }

  static void total(Schedule<Backend>& s, const math::ConvGeometry& geometry, const ChunkSums<Real>& sums,
                    math::Sink<Real> filter) {
    s.launch_with_others(math::TotalChannels<Real>{geometry.patch_size(), read_term(s, sums, geometry.input.channels),
                                                   filter, sums.terms});
  }
};

}  // namespace pomona::ops
