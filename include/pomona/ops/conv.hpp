// Convolution with "same" padding, on every level of its input, with a fused epilogue. A stored batch norm in the
// epilogue is folded into the packed filter and the bias, in training too.
#pragma once

#include <type_traits>

#include "pomona/math/conv_gradients.hpp"
#include "pomona/ops/conv_methods.hpp"
#include "pomona/ops/norm.hpp"

namespace pomona {

struct ConvParameters {
  ParameterId weight;
  std::optional<ParameterId> bias;
  int stride = 1;
};

namespace ops {

template <class Backend, class Method, class Out>
struct Conv {
  using T = typename Backend::Element;
  using Real = typename Backend::Real;

  Value<T> x;
  ConvParameters conv;
  math::ConvGeometry geometry;
  Epilogue<Out> epilogue;
  Buffer<Real> norm_tables;

  bool accepts(const Epilogue<Out>& part) const {
    if (part.norm) return !conv.bias;
    // Only ReLU's slope can be told from its output, and its input is not stored.
    return !part.output.needs_gradient || part.activation == Activation::none || part.activation == Activation::relu;
  }

  void forward(Schedule<Backend>& s) {
    if (epilogue.norm) norm_tables = stored_norm_tables(s, *epilogue.norm);
    const Real* bias = conv.bias ? s.parameter(*conv.bias) : folded(s).shift;
    constexpr auto pass = math::ConvPass::forward;
    Method::template convolve<pass>(s, geometry, s.read(x), packed_filter(s, pass), bias, s.read(epilogue.residual),
                                    epilogue.activation, s.write(epilogue.output));
    count_work(s);
  }

  void backward(Schedule<Backend>& s) const {
    const bool shifted = conv.bias || epilogue.norm;
    Real* sums = s.template scratch<Real>(math::partial_sum_count(geometry.output, 1));
    const Buffer<T> g = gradient_before_activation(s, sums, shifted);
    if (epilogue.residual) {
      if constexpr (std::is_same_v<Out, T>) s.pass_gradient(*epilogue.residual, g);
    }
    if (s.any_learns(own_parameters())) differentiate_parameters(s, s.data(g), sums);
    if (!x.needs_gradient) return;
    constexpr auto pass = math::ConvPass::input_gradient;
    const math::Sink<T> dx = s.gradient_sink(x);
    Method::template convolve<pass>(s, geometry, s.data(g), packed_filter(s, pass), nullptr, dx.previous,
                                    Activation::none, dx.data);
    count_work(s);
  }

  std::vector<ParameterId> own_parameters() const {
    if (epilogue.norm) return {conv.weight, epilogue.norm->gamma, epilogue.norm->beta};
    if (conv.bias) return {conv.weight, *conv.bias};
    return {conv.weight};
  }

  void count_work(Schedule<Backend>& s) const {
    s.count_multiply_adds(geometry.output.pixels() * s.parameters()[conv.weight].size());
  }

  math::NormTables<Real> folded(Schedule<Backend>& s) const {
    if (!epilogue.norm) return {};
    return math::NormTables<Real>::in(s.data(norm_tables), geometry.output.channels);
  }

  const typename Method::Packed* packed_filter(Schedule<Backend>& s, math::ConvPass pass) const {
    const math::ConvGather gather{geometry, pass};
    return s.data(s.template derive<typename Method::Packed>(
        text(gather.forward() ? "filter/" : "transposed filter/", geometry.stride), own_parameters(),
        Method::packed_size(gather), [&](auto* packed) {
          Method::pack(s, {gather, s.parameter(conv.weight), folded(s).scale, packed});
        }));
  }

  /// In the Element type, and summed over pixels into `sums` if they are wanted.
  Buffer<T> gradient_before_activation(Schedule<Backend>& s, Real* sums, bool sums_wanted) const {
    const Value<Out>& y = epilogue.output;
    const bool masked = epilogue.activation == Activation::relu;
    const bool changes = masked || !std::is_same_v<Out, T>;
    const Buffer<Out> dy = s.gradient_buffer(y);
    const Buffer<T> g = changes ? s.template allocate<T>(y.shape.elements()) : Buffer<T>{dy.block, dy.byte_offset};
    if (changes || sums_wanted) {
      s.launch(math::EpilogueGradient<T, Real, Out>{y.shape, masked ? s.read(y) : nullptr, s.data(dy),
                                                    changes ? s.data(g) : nullptr, sums});
    }
    return g;
  }

  void differentiate_parameters(Schedule<Backend>& s, const T* g, const Real* sums) const {
    const int outputs = geometry.output.channels;
    const Shape filters = Shape::matrix(outputs, static_cast<int>(s.parameters()[conv.weight].size() / outputs));
    const SplitGradient<Real> gradient = Method::filter_gradient(s, geometry, s.read(x), g);
    Real* weights_dot_gradient = s.template scratch<Real>(outputs);
    s.launch(math::FinishFilterGradient<Real>{filters, gradient.splits, gradient.partials, s.parameter(conv.weight),
                                              folded(s).scale, s.gradient_sink(conv.weight), weights_dot_gradient});
    count_work(s);
    if (!conv.bias && !epilogue.norm) return;
    s.launch(math::FinishBiasGradient<Real>{
        .groups = outputs,
        .chunks = math::Chunk::count(geometry.output),
        .gradient_sums = {sums, outputs},
        .d_bias = s.gradient_sink(conv.bias ? *conv.bias : epilogue.norm->beta),
        .folded = folded(s),
        .weights_dot_gradient = weights_dot_gradient,
        .d_gamma = epilogue.norm ? s.gradient_sink(epilogue.norm->gamma) : math::Sink<Real>{}});
  }
};

template <class Method, class Out, class G>
Tensor<G, Out> record_conv(const std::string& name, Tensor<G> x, const ConvParameters& conv, Index inputs) {
  G& graph = *x.graph;
  const std::vector<Index>& filter = graph.parameters()[conv.weight].dimensions;
  require(x.shape.channels == inputs, name, ": expected ", inputs, " channels, but was given ", x.shape);
  const int kernel = filter.size() == 4 ? static_cast<int>(filter[2]) : 1;
  require(kernel % 2 == 1 && conv.stride > 0, name, ": the window must be odd and the stride positive");
  const Shape shape = x.shape.strided(conv.stride).with_channels(static_cast<int>(filter[0]));
  const bool learns = graph.updates(conv.weight) || (conv.bias && graph.updates(*conv.bias));
  const auto y = graph.template tensor<Out>(name, shape, x.needs_gradient || learns);
  const math::ConvGeometry geometry{x.shape, shape, kernel, conv.stride};
  graph.record({x.id}, {y.id}, Conv<typename G::Backend, Method, Out>{x, conv, geometry, {y}});
  return y;
}

}  // namespace ops

/// `Out` is the graph's Element or its Real.
template <class Out, class G>
Tensor<G, Out> conv(const std::string& name, Tensor<G> x, const ConvParameters& parameters) {
  const Index inputs = x.graph->parameters()[parameters.weight].dimensions.at(1);
  return ops::record_conv<ops::DenseMethod<typename G::Backend>, Out>(name, x, parameters, inputs);
}

template <class G>
Tensor<G> depthwise_conv(const std::string& name, Tensor<G> x, const ConvParameters& parameters) {
  using Method = ops::DepthwiseMethod<typename G::Backend>;
  const std::vector<Index>& filter = x.graph->parameters()[parameters.weight].dimensions;
  require(Method::supports(static_cast<int>(filter.at(2)), parameters.stride), name,
          ": a depthwise window must be 3 or 5 wide, with stride 1 or 2");
  return ops::record_conv<Method, typename G::Element>(name, x, parameters, filter[0]);
}

}  // namespace pomona
