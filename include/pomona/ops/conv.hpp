// Convolution with "same" padding, on every level of its input, with a fused epilogue. Where the back end heeds
// math::ConvExtras, it also does the passes over memory of its neighbours: graph/notes.hpp is how they agree on that.
#pragma once

#include <type_traits>

#include "pomona/math/pyramid.hpp"
#include "pomona/ops/conv_filter.hpp"

namespace pomona {
namespace ops {

template <class Backend, class Method, class Out>
struct Conv {
  using T = typename Backend::Element;
  using Real = typename Backend::Real;
  using Filter = ConvFilter<Backend, Method>;
  using Extras = math::ConvExtras<T, Real>;
  static constexpr bool has_extras = Method::has_extras && std::is_same_v<Out, T>;

  Value<T> x;
  ConvParameters conv;
  math::ConvGeometry geometry;
  Epilogue<Out> epilogue;
  /// The projection that would write the residual, if this op has taken it over.
  std::vector<Conv> shortcut;

  std::vector<Filter> filter;
  GradientEnding input_ending;

  bool accepts(const Epilogue<Out>& part) const {
    if (part.norm) return !conv.bias;
    if (part.coarse) return has_extras;
    return !part.output.needs_gradient || math::slope_shows_in_output(part.activation);
  }

  bool take_shortcut(const Conv& other) {
    const Epilogue<Out>& ending = other.epilogue;
    const bool plain = !ending.residual && !ending.coarse && ending.activation == Activation::none;
    if (!has_extras || !epilogue.residual || epilogue.residual->id != ending.output.id || !plain || !epilogue.norm ||
        !ending.norm || other.geometry.kernel != 1 || geometry.output.levels != 1) {
      return false;
    }
    shortcut = {other};
    return true;
  }

  void forward(Schedule<Backend>& s) {
    constexpr auto pass = math::ConvPass::forward;
    prepare(s);
    const Extras extras = forward_extras(s);
    const Real* bias = shortcut.empty() ? filter[0].bias(s) : joint_bias(s);
    Method::template convolve<pass>(s, geometry, s.read(x), filter[0].packed(s, pass), bias,
                                    shortcut.empty() ? s.read(epilogue.residual) : nullptr, epilogue.activation,
                                    s.write(epilogue.output), extras);
    if (std::is_same_v<Out, T>)
      s.notes(epilogue.output.id).ending = {epilogue.activation == Activation::relu, wants_sums(s)};
  }

  void backward(Schedule<Backend>& s) const {
    std::optional<ChunkSums<Real>> sums;
    const Buffer<T> g = gradient_before_activation(s, sums);
    if constexpr (std::is_same_v<Out, T>) {
      if (epilogue.residual) s.pass_gradient(*epilogue.residual, g, sums);
      if (epilogue.coarse && epilogue.coarse->needs_gradient) {
        const Shape& coarse = epilogue.coarse->shape;
        s.launch(math::NearestGradient<T>{coarse, geometry.output,
                                          math::NearestRatio{coarse.extents[0], geometry.output.extents[0]}, s.read(g),
                                          s.gradient_sink(*epilogue.coarse)});
      }
    }
    const std::string name = s.step_name();
    if (x.needs_gradient) differentiate_input(s.begin_step(name + ": input"), g);
    if (s.any_learns(filter[0].parameters())) {
      s.begin_step(name + ": filter");
      filter[0].differentiate(s, s.read(x), s.read(g), sums);
    }
    for (const Conv& other : shortcut) {
      if (other.epilogue.output.needs_gradient) other.backward(s.begin_step(name + ": shortcut"));
    }
  }

  void prepare(Schedule<Backend>& s) {
    filter = {Filter(s, geometry, conv, epilogue.norm)};
    filter[0].count_work(s);
    if (Method::has_extras && s.fuses()) input_ending = std::exchange(s.notes(x.id).ending, {});
  }

  bool wants_sums(Schedule<Backend>& s) const { return filter[0].shifts() && s.any_learns(filter[0].parameters()); }

  Extras forward_extras(Schedule<Backend>& s) {
    Extras extras;
    if constexpr (has_extras) {
      for (Conv& other : shortcut) {
        other.prepare(s);
        extras.shortcut = {other.geometry, s.read(other.x), other.filter[0].packed(s, math::ConvPass::forward)};
      }
      extras.coarse = s.read(epilogue.coarse);
      if (epilogue.coarse) extras.coarse_extent = epilogue.coarse->shape.extents[0];
      if (TensorNotes<Real>& notes = s.notes(epilogue.output.id); notes.moments_wanted && s.fuses()) {
        notes.moments = measure(s, geometry.output, extras).partials;
      }
    }
    return extras;
  }

  static ChunkSums<Real> measure(Schedule<Backend>& s, const Shape& shape, Extras& extras) {
    const int chunks = math::ConvChunk::count(shape);
    const Buffer<Real> moments = s.template allocate<Real>(Index{chunks} * 2 * shape.channels);
    extras.moments = s.data(moments);
    return {moments, chunks, 2};
  }

  const Real* joint_bias(Schedule<Backend>& s) const {
    const Filter& other = shortcut[0].filter[0];
    std::vector<ParameterId> sources = filter[0].parameters();
    std::ranges::copy(other.parameters(), std::back_inserter(sources));
    const int count = geometry.output.channels;
    return s.read(s.template derive<Real>("joint bias", sources, count, [&](Real* sum) {
      s.launch_with_others(math::TotalSplits<Real>{count, {filter[0].bias(s), 1, 0}, {sum, other.bias(s)}});
    }));
  }

  /// In the Element type. It also gives the sums over pixels, if they are wanted or come free.
  Buffer<T> gradient_before_activation(Schedule<Backend>& s, std::optional<ChunkSums<Real>>& sums) const {
    const Value<Out>& y = epilogue.output;
    const GradientNotes<Real> done = s.gradient_notes(y.id);
    const Activation activation = done.relu_applied ? Activation::none : epilogue.activation;
    const bool changes = activation != Activation::none || !std::is_same_v<Out, T>;
    const Buffer<Out> dy = s.gradient_buffer(y);
    const Buffer<T> g = changes ? s.template allocate<T>(y.shape.elements()) : Buffer<T>{dy.block, dy.byte_offset};
    sums = done.sums;
    if (changes || (!sums && wants_sums(s))) {
      sums = allocate_chunk_sums(s, y.shape, 1);
      s.launch(math::EpilogueGradient<T, Real, Out>{y.shape, activation,
                                                    activation == Activation::none ? nullptr : s.read(y), s.read(dy),
                                                    changes ? s.data(g) : nullptr, s.data(sums->partials)});
    }
    return g;
  }

  void differentiate_input(Schedule<Backend>& s, Buffer<T> g) const {
    constexpr auto pass = math::ConvPass::input_gradient;
    const math::Sink<T> dx = s.gradient_sink(x);
    GradientNotes<Real>& done = s.gradient_notes(x.id);
    Extras extras;
    done.relu_applied = input_ending.relu;
    if (input_ending.relu) extras.relu_output = s.read(x);
    if (input_ending.sums && geometry.stride == 1) done.sums = measure(s, x.shape, extras);
    Method::template convolve<pass>(s, geometry, s.read(g), filter[0].packed(s, pass), nullptr, dx.previous,
                                    Activation::none, dx.data, extras);
    filter[0].count_work(s);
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
