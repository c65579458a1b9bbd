// What differs between a dense and a depthwise convolution: how a filter is packed, applied and differentiated.
#pragma once

#include "pomona/graph/schedule.hpp"
#include "pomona/math/conv.hpp"
#include "pomona/math/depthwise.hpp"

namespace pomona::ops {

/// A filter's gradient, as the sum of `splits` whole filters.
template <class Real>
struct SplitGradient {
  const Real* partials;
  int splits;
};

template <class Backend>
struct DenseMethod {
  using T = typename Backend::Element;
  using Real = typename Backend::Real;
  using Packed = T;

  static Index packed_size(const math::ConvGather& gather) { return Backend::packed_filter_size(gather); }

  static void pack(Schedule<Backend>& s, const math::PackFilter<Packed, Real>& operands) { s.launch(operands); }

  template <math::ConvPass pass, class Out>
  static void convolve(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* source, const Packed* filter,
                       const Real* bias, const Out* residual, Activation activation, Out* destination) {
    s.launch(math::Convolve<T, Real, Out>{{geometry, pass}, source, filter, bias, residual, activation, destination});
  }

  static SplitGradient<Real> filter_gradient(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* x,
                                             const T* dy) {
    const int splits = Backend::filter_gradient_splits(geometry);
    Real* partials = s.template scratch<Real>(Index{splits} * geometry.output.channels * geometry.patch_size());
    s.launch(math::FilterGradient<T, Real>{geometry, x, dy, partials});
    return {partials, splits};
  }
};

template <class Backend>
struct DepthwiseMethod {
  using T = typename Backend::Element;
  using Real = typename Backend::Real;
  using Packed = Real;

  static bool supports(int kernel, int stride) { return (kernel == 3 || kernel == 5) && (stride == 1 || stride == 2); }

  static Index packed_size(const math::ConvGather& gather) { return gather.geometry.patch_size(); }

  static void pack(Schedule<Backend>& s, const math::PackFilter<Packed, Real>& operands) {
    const int size = operands.gather.geometry.kernel;
    s.launch(math::PackDepthwiseFilter<Real>{packed_size(operands.gather), size * size, operands.weights,
                                             operands.scale, operands.packed});
  }

  template <math::ConvPass pass>
  static void convolve(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* source, const Packed* filter,
                       const Real* bias, const T* residual, Activation activation, T* destination) {
    const Shape strips = math::strips_of(math::ConvGather{geometry, pass}.destination());
    with_window(geometry, [&]<int Size, int Stride> {
      s.launch(math::DepthwiseConvolve<T, Real, Size, Stride, pass>{strips, geometry, source, filter, bias, residual,
                                                                    activation, destination});
    });
  }

  static SplitGradient<Real> filter_gradient(Schedule<Backend>& s, const math::ConvGeometry& geometry, const T* x,
                                             const T* dy) {
    const Shape strips = math::strips_of(geometry.output);
    const int taps = geometry.kernel * geometry.kernel;
    Real* partials = s.template scratch<Real>(math::partial_sum_count(strips, taps));
    Real* total = s.template scratch<Real>(geometry.patch_size());
    with_window(geometry, [&]<int Size, int Stride> {
      s.launch(math::SumDepthwiseFilterGradient<T, Real, Size, Stride>{strips, geometry, x, dy, partials});
    });
    s.launch(math::TotalDepthwiseFilterGradient<Real>{geometry.patch_size(), taps, math::Chunk::count(strips), partials,
                                                      total});
    return {total, 1};
  }

 private:
  static void with_window(const math::ConvGeometry& geometry, auto&& body) {
    if (geometry.kernel == 3) {
      geometry.stride == 1 ? body.template operator()<3, 1>() : body.template operator()<3, 2>();
    } else {
      geometry.stride == 1 ? body.template operator()<5, 1>() : body.template operator()<5, 2>();
    }
  }
};

}  // namespace pomona::ops
