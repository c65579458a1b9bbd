// A segmenter's two endings, each fused with the upsampling of its logits: the best class of every pixel, and the
// cross-entropy against a mask.
#pragma once

#include "pomona/graph/graph.hpp"
#include "pomona/math/loss_normalizers.hpp"
#include "pomona/math/pixel_classes.hpp"

namespace pomona {

/// One label for each pixel, as a map of one channel.
template <class G>
using Labels = Tensor<G, std::uint8_t>;

namespace ops {

/// A map of labels with its columns as channels.
inline Shape as_rows(const Shape& labels) {
  return Shape::map(labels.batch, {labels.extents[0].height, 1}, labels.extents[0].width);
}

template <class Backend, class Real = typename Backend::Real>
math::WidenedLogits<Real> scratch_for_widening(Schedule<Backend>& s, const Shape& logits, Extent size) {
  math::WidenedLogits<Real> widened{math::Bilinear<Real>::of(logits.extents[0], size), logits.channels};
  widened.values = s.template scratch<Real>(widened.shape(logits.batch).elements());
  return widened;
}

template <class Backend, class Real>
math::WidenLogits<Real> widening(Schedule<Backend>& s, const Value<Real>& logits, Extent size) {
  const Shape places = Shape::map(logits.shape.batch, Extent{logits.shape.extents[0].height, size.width}, 1);
  return {places, s.read(logits), scratch_for_widening(s, logits.shape, size)};
}

template <class Real>
struct BestClasses {
  Value<Real> logits;
  Value<std::uint8_t> labels;

  void forward(auto& s) const {
    const math::WidenLogits<Real> widen = widening(s, logits, labels.shape.extents[0]);
    s.launch(widen);
    s.launch(math::BestClasses<Real>{as_rows(labels.shape), widen.widened, s.write(labels)});
  }
};

template <class G, class Real = typename G::Real>
struct PixelCrossEntropy {
  Value<Real> logits;
  Value<std::uint8_t> labels;
  Real weight;
  Value<Real> loss;
  decltype(G::across_processes) across_processes;
  Buffer<Real> log_sums, weight_per_pixel;

  void forward(auto& s) {
    const Shape rows = as_rows(labels.shape);
    log_sums = s.template allocate<Real>(rows.elements());
    weight_per_pixel = s.template allocate<Real>(1);
    Real* row_totals = s.template scratch<Real>(2 * rows.pixels());
    const math::WidenLogits<Real> widen = widening(s, logits, size());
    s.launch_in_turn(widen,
                     math::SumCrossEntropy<Real>{rows, widen.widened, s.read(labels), s.data(log_sums), row_totals});
    math::TotalCrossEntropy<Real> total{1,      static_cast<int>(rows.pixels()), row_totals,
                                        weight, s.data(weight_per_pixel),        s.write(loss)};
    if (across_processes) {
      // One row: this process's loss, and the labelled pixels of all.
      Real* row = s.template scratch<Real>(2);
      s.launch(math::TotalColumns<Real>{2, total.rows, row_totals, row});
      across_processes(s, row + 1, 1);
      total.rows = 1;
      total.row_totals = row;
    }
    s.launch(total);
  }

  void backward(auto& s) const {
    const auto d_widened = scratch_for_widening(s, logits.shape, size());
    const math::WidenLogits<Real> widen = widening(s, logits, size());
    s.launch_in_turn(widen,
                     math::CrossEntropyGradient<Real>{d_widened.shape(logits.shape.batch), widen.widened,
                                                      s.read(labels), s.data(log_sums), d_widened.values},
                     math::NarrowLogitGradient<Real>{logits.shape.with_channels(1), d_widened, s.data(weight_per_pixel),
                                                     s.gradient(loss), s.gradient_sink(logits)});
  }

  Extent size() const { return labels.shape.extents[0]; }
};

inline void require_logits_fit(const std::string& name, const Shape& logits, const Shape& labels) {
  require(logits.levels == 1 && logits.channels <= math::ignored_label &&
              labels == Shape::map(logits.batch, labels.extents[0], 1),
          name, ": logits of ", logits, " do not fit labels of ", labels);
}

}  // namespace ops

template <class G>
Labels<G> best_classes(RealTensor<G> logits, Extent size) {
  G& graph = *logits.graph;
  const auto labels = graph.template tensor<std::uint8_t>("classes", Shape::map(logits.shape.batch, size, 1));
  ops::require_logits_fit("classes", logits.shape, labels.shape);
  graph.record({logits.id}, {labels.id}, ops::BestClasses<typename G::Real>{logits, labels});
  return graph.keep(labels);
}

/// weight * the mean over the pixels whose label is not math::ignored_label.
template <class G>
RealTensor<G> pixel_cross_entropy(const std::string& name, RealTensor<G> logits, Labels<G> labels,
                                  typename G::Real weight = 1) {
  G& graph = *logits.graph;
  ops::require_logits_fit(name, logits.shape, labels.shape);
  const auto loss = graph.template tensor<typename G::Real>(name, Shape{}, logits.needs_gradient);
  graph.record({logits.id, labels.id}, {loss.id},
               ops::PixelCrossEntropy<G>{logits, labels, weight, loss, graph.across_processes});
  return loss;
}

}  // namespace pomona
