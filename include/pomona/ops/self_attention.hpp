// Attention among the pixels of each image: y = softmax(queries . keys) * values, with no scaling.
//
// Its matrix products are 1x1 convolutions whose "filters" are one image's keys or values, a pixel to each output
// channel. So it needs no kernels of its own, and keys and values are Real, as filters are.
#pragma once

#include "pomona/math/conv_gradients.hpp"
#include "pomona/ops/conv_methods.hpp"
#include "pomona/ops/softmax.hpp"

namespace pomona {
namespace ops {

template <class Backend>
struct SelfAttention {
  using T = typename Backend::Element;
  using Real = typename Backend::Real;
  using Dense = DenseMethod<Backend>;
  static constexpr auto by_rows = math::ConvPass::forward;
  static constexpr auto by_columns = math::ConvPass::input_gradient;

  Value<T> queries;
  Value<Real> keys, values;
  Value<T> y;
  Buffer<T> weights;

  void forward(Schedule<Backend>& s) {
    Real* logits = s.template scratch<Real>(pairs().elements());
    weights = s.template allocate<T>(pairs().elements());
    multiply<by_rows, Real>(s, s.read(queries), keys, {logits});
    launch_softmax(s, pairs(), false, logits, s.data(weights));
    multiply<by_columns, T>(s, s.data(weights), values, {s.write(y)});
  }

  void backward(Schedule<Backend>& s) const {
    Real* d_weights = s.template scratch<Real>(pairs().elements());
    T* d_logits = s.template scratch<T>(pairs().elements());
    multiply<by_rows, Real>(s, s.gradient(y), values, {d_weights});
    launch_softmax_gradient<Backend, Real, T>(s, pairs(), false, s.data(weights), d_weights, {d_logits});
    multiply<by_columns, T>(s, d_logits, keys, s.gradient_sink(queries));
    correlate(s, d_logits, s.read(queries), s.gradient_sink(keys));
    correlate(s, s.data(weights), s.gradient(y), s.gradient_sink(values));
  }

  int pixels() const { return static_cast<int>(y.shape.extents[0].area()); }
  Shape pairs() const { return y.shape.with_channels(pixels()); }

  math::ConvGeometry geometry() const {
    return {Shape::matrix(pixels(), y.shape.channels), Shape::matrix(pixels(), pixels())};
  }

  /// For each image: source times the transpose of `matrix` by rows, or times `matrix` itself by columns.
  template <math::ConvPass pass, class Out>
  void multiply(Schedule<Backend>& s, const T* source, const Value<Real>& matrix, math::Sink<Out> result) const {
    const math::ConvGather gather{geometry(), pass};
    T* packed = s.template scratch<T>(Dense::packed_size(gather));
    for (Index image = 0; image < y.shape.batch; ++image) {
      const math::Sink<Out> own = result + image * gather.destination().elements();
      Dense::pack(s, {gather, s.read(matrix) + image * gather.geometry.input.elements(), nullptr, packed});
      Dense::template convolve<pass, Out>(s, gather.geometry, source + image * gather.source().elements(), packed,
                                          nullptr, own.previous, Activation::none, own.data);
    }
    s.count_multiply_adds(y.shape.elements() * pixels());
  }

  /// For each image: the transpose of `by_pair`, times `map`.
  void correlate(Schedule<Backend>& s, const T* by_pair, const T* map, math::Sink<Real> result) const {
    const math::ConvGeometry sizes = geometry();
    for (Index image = 0; image < y.shape.batch; ++image) {
      const Index offset = image * sizes.input.elements();
      const auto sum = Dense::sum_filter_gradient(s, sizes, map + offset, by_pair + image * sizes.output.elements());
      s.launch(math::FinishFilterGradient<Real>{sizes.input, sum.chunks, s.read(sum.partials), nullptr, nullptr,
                                                result + offset});
    }
    s.count_multiply_adds(y.shape.elements() * pixels());
  }
};

}  // namespace ops

template <class G>
Tensor<G> self_attention(const std::string& name, Tensor<G> queries, RealTensor<G> keys, RealTensor<G> values) {
  require(queries.shape.levels == 1 && keys.shape == queries.shape && values.shape == queries.shape, name,
          ": queries, keys and values must be maps of one shape");
  G& graph = *queries.graph;
  const Tensor<G> y =
      graph.tensor(name, queries.shape, queries.needs_gradient || keys.needs_gradient || values.needs_gradient);
  graph.record({queries.id, keys.id, values.id}, {y.id},
               ops::SelfAttention<typename G::Backend>{queries, keys, values, y});
  return y;
}

}  // namespace pomona
