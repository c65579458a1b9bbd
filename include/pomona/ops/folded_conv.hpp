// A convolution as fused ops take it: with its stored batch norm folded in, and packed once for all plans.
#pragma once

#include "pomona/math/slab_layer.hpp"
#include "pomona/ops/conv.hpp"

namespace pomona {

/// It fuses inverted residual blocks and attention, which spares memory. A FusingBackend also fuses to spare launches.
template <class Backend>
concept BlockFusingBackend = FusingBackend<Backend> || Backend::fuses_blocks;

struct FoldedConv {
  ConvParameters conv;
  std::optional<BatchNormParameters> norm;  ///< Only where the convolution has no bias.
  std::optional<ParameterId> input_scale;

  /// A norm that measures its batch cannot be folded.
  bool folds_in(const auto& graph) const { return !norm || !graph.updates(norm->mean); }

  template <class Backend, class Real = typename Backend::Real>
  math::NormTables<Real> tables(Schedule<Backend>& s) const {
    if (!norm) return {};
    return math::NormTables<Real>::in(s.data(ops::stored_norm_tables(s, *norm)), s.parameters()[norm->gamma].size());
  }

  std::vector<ParameterId> sources() const {
    std::vector ids{conv.weight};
    if (norm) ids.push_back(norm->gamma);
    if (input_scale) ids.push_back(*input_scale);
    return ids;
  }

  /// A 1x1 convolution, which is counted as the work of `pixels` pixels.
  template <class Backend, class T = typename Backend::Element, class Real = typename Backend::Real>
  math::SlabLayer<T, Real> slabs(Schedule<Backend>& s, Index pixels) const {
    const Parameter& weight = s.parameters()[conv.weight];
    const math::NormTables<Real> folded = tables(s);
    math::SlabLayer<T, Real> layer{static_cast<int>(weight.dimensions[1]), static_cast<int>(weight.dimensions[0])};
    Index size = layer.packed_size();
    if constexpr (requires { Backend::packed_layer_size(layer); }) size = Backend::packed_layer_size(layer);
    layer.weights = s.read(s.template derive<T>("slabs", sources(), size, [&](T* packed) {
      s.launch(math::PackSlabs<T, Real>{layer, s.parameter(conv.weight), folded.scale,
                                        input_scale ? s.parameter(*input_scale) : nullptr, packed});
    }));
    layer.bias = conv.bias ? s.parameter(*conv.bias) : folded.shift;
    s.count_multiply_adds(pixels * weight.size());
    return layer;
  }

  /// A depthwise convolution's [tap][channel] weights, counted in the same way.
  template <class Backend, class Real = typename Backend::Real>
  const Real* taps(Schedule<Backend>& s, Index pixels) const {
    const Parameter& weight = s.parameters()[conv.weight];
    const Real* scale = tables(s).scale;
    s.count_multiply_adds(pixels * weight.size());
    return s.read(s.template derive<Real>("taps", sources(), weight.size(), [&](Real* packed) {
      s.launch(math::PackDepthwiseFilter<Real>{weight.size(), static_cast<int>(weight.taps()), s.parameter(conv.weight),
                                               scale, packed});
    }));
  }
};

}  // namespace pomona
