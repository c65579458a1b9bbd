// A convolution's parameters as its kernels need them, and their gradients. A stored batch norm after the convolution
// is folded into the packed filter and the bias, in training too.
#pragma once

#include "pomona/graph/input_ranges.hpp"
#include "pomona/math/conv_gradients.hpp"
#include "pomona/math/int8.hpp"
#include "pomona/ops/conv_methods.hpp"
#include "pomona/ops/norm.hpp"

namespace pomona {

struct ConvParameters {
  ParameterId weight;
  std::optional<ParameterId> bias;
  int stride = 1;
};

namespace ops {

/// It takes math::PackLayerFilter.
template <class Backend>
concept CalibratingBackend = Backend::calibrates;

/// It belongs to one lowering.
template <class Backend, class Method>
class ConvFilter {
 public:
  using T = typename Backend::Element;
  using Real = typename Backend::Real;

  ConvFilter(Schedule<Backend>& s, const math::ConvGeometry& geometry, const ConvParameters& conv,
             const std::optional<BatchNormParameters>& norm)
      : geometry_(geometry), conv_(conv), norm_(norm), tables_(norm ? stored_norm_tables(s, *norm) : Buffer<Real>{}) {
    require(!is_quantized(s.parameters()) || !s.any_learns(parameters()),
            "an int8 model cannot be trained: train the model that it was made from, and quantize that");
  }

  bool shifts() const { return conv_.bias || norm_; }

  std::vector<ParameterId> parameters() const {
    if (norm_) return {conv_.weight, norm_->gamma, norm_->beta};
    if (conv_.bias) return {conv_.weight, *conv_.bias};
    return {conv_.weight};
  }

  const Real* bias(Schedule<Backend>& s) const { return conv_.bias ? s.parameter(*conv_.bias) : folded(s).shift; }

  const typename Method::Packed* packed(Schedule<Backend>& s, math::ConvPass pass) const {
    const math::ConvGather gather{geometry_, pass};
    return s.read(s.template derive<typename Method::Packed>(
        text(gather.forward() ? "filter/" : "transposed filter/", geometry_.stride, '/', Method::layout(gather)),
        parameters(), Method::packed_size(gather), [&](auto* into) {
          const math::PackFilter<typename Method::Packed, Real> filter{gather, s.parameter(conv_.weight),
                                                                       folded(s).scale, into};
          if constexpr (Method::dense && CalibratingBackend<Backend>) {
            if (!s.any_learns(parameters())) {
              const std::optional<ParameterId> range =
                  find_input_range(s.parameters(), s.parameters()[conv_.weight].name);
              return s.launch(math::PackLayerFilter<T, Real>{
                  filter, static_cast<int>(conv_.weight), range && gather.forward() ? s.parameter(*range) : nullptr});
            }
          }
          Method::pack(s, filter);
        }));
  }

  void count_work(Schedule<Backend>& s) const {
    s.count_multiply_adds(geometry_.output.pixels() * s.parameters()[conv_.weight].size());
  }

  /// `g` is the gradient before the activation, and `g_sums` are needed if the filter shifts().
  void differentiate(Schedule<Backend>& schedule, const T* x, const T* g,
                     const std::optional<ChunkSums<Real>>& g_sums) const {
    const ChunkSums<Real> partials = Method::sum_filter_gradient(schedule, geometry_, x, g);
    count_work(schedule);
    if (conv_.bias && g_sums) total_into_gradient(schedule, *conv_.bias, *g_sums);
    // A small filter is not worth a launch of its own.
    constexpr Index small_filter = 1 << 18;
    if (!norm_ && (!Method::dense ||
                   (ConcurrentBackend<Backend> && schedule.parameters()[conv_.weight].size() <= small_filter))) {
      return schedule.later([*this, partials](Schedule<Backend>& s) {
        Method::total(s, geometry_, partials, s.gradient_sink(conv_.weight));
      });
    }
    const Buffer<Real> weights_dot_gradient = finish_filter(schedule, partials);
    if (!norm_ || !g_sums) return;
    schedule.later([*this, norm = *norm_, sums = *g_sums, weights_dot_gradient](Schedule<Backend>& s) {
      s.launch_with_others(math::FoldedNormGradients<Real>{outputs(), read_term(s, sums, outputs()), folded(s),
                                                           s.read(weights_dot_gradient), s.gradient_sink(norm.beta),
                                                           s.gradient_sink(norm.gamma)});
    });
  }

 private:
  int outputs() const { return geometry_.output.channels; }

  math::NormTables<const Real> folded(Schedule<Backend>& s) const {
    if (!norm_) return {};
    return math::NormTables<const Real>::in(s.read(tables_), outputs());
  }

  Buffer<Real> finish_filter(Schedule<Backend>& s, ChunkSums<Real> sums) const {
    const Index size = s.parameters()[conv_.weight].size();
    if constexpr (!Method::dense) {
      const Buffer<Real> in_filter_order = s.template allocate<Real>(size);
      Method::total(s, geometry_, sums, {s.data(in_filter_order)});
      sums = {in_filter_order, 1, 1};
    }
    const Buffer<Real> weights_dot_gradient = s.template allocate<Real>(outputs());
    s.launch(math::FinishFilterGradient<Real>{Shape::matrix(outputs(), static_cast<int>(size / outputs())), sums.chunks,
                                              s.read(sums.partials), s.parameter(conv_.weight), folded(s).scale,
                                              s.gradient_sink(conv_.weight), s.data(weights_dot_gradient)});
    return weights_dot_gradient;
  }

  math::ConvGeometry geometry_;
  ConvParameters conv_;
  std::optional<BatchNormParameters> norm_;
  Buffer<Real> tables_;
};

}  // namespace ops
}  // namespace pomona
