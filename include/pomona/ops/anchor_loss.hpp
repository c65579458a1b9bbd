// Losses summed over anchors, and the totals that normalise them. The totals are an op of their own because
// data-parallel training must average them between the two.
#pragma once

#include "pomona/math/anchor_loss.hpp"
#include "pomona/math/loss_normalizers.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {
namespace ops {

template <class Real>
struct LossNormalizers {
  Value<math::AnchorTarget<Real>> targets;
  Value<Real> positives, centerness;

  void forward(auto& s) const {
    const Shape& cells = targets.shape;
    Real* per_plane = s.template scratch<Real>(Index{cells.planes()} * math::CountPositives<Real>::terms);
    s.launch(math::CountPositives<Real>{cells.planes(), cells, s.read(targets), per_plane});
    s.launch(math::TotalNormalizers<Real>{1, cells, per_plane, s.write(positives), s.write(centerness)});
  }
};

template <class Real, class Formula>
struct AnchorLoss {
  Formula formula;
  Real weight;
  Value<Real> predictions;
  Value<math::AnchorTarget<Real>> targets;
  Value<Real> normalizer, loss;

  void forward(auto& s) const {
    using Sum = math::SumLossTerms<Real, Formula>;
    const auto groups = static_cast<int>(divide_up(items(), Index{Sum::group_length}));
    Real* partials = s.template scratch<Real>(groups);
    s.launch(Sum{groups, terms(s), partials});
    s.launch(math::TotalLoss<Real>{1, groups, partials, {weight, s.read(normalizer)}, s.write(loss)});
  }

  void backward(auto& s) const {
    s.launch(math::LossGradient<Real, Formula>{
        items(), terms(s), {weight, s.read(normalizer)}, s.gradient(loss), s.gradient_sink(predictions)});
  }

  Index items() const { return predictions.shape.elements() / Formula::width; }
  math::LossTerms<Real, Formula> terms(auto& s) const {
    return {items(), formula, s.read(predictions), s.read(targets)};
  }
};

}  // namespace ops

template <class G>
struct LossNormalizers {
  RealTensor<G> positives, centerness;
};

template <class G>
LossNormalizers<G> loss_normalizers(AnchorTargets<G> targets) {
  using Real = typename G::Real;
  G& graph = *targets.graph;
  const auto positives = graph.template tensor<Real>("positives", Shape{});
  const auto centerness = graph.template tensor<Real>("total centerness", Shape{});
  graph.record({targets.id}, {positives.id, centerness.id}, ops::LossNormalizers<Real>{targets, positives, centerness});
  return {positives, centerness};
}

/// weight * (the sum of `formula` over the anchors) / normalizer. math/detection_losses.hpp has the formulas.
template <class G, class Formula>
RealTensor<G> anchor_loss(const std::string& name, const Formula& formula, RealTensor<G> predictions,
                          AnchorTargets<G> targets, RealTensor<G> normalizer, typename G::Real weight = 1) {
  using Real = typename G::Real;
  G& graph = *targets.graph;
  const Index last_item = predictions.shape.elements() / Formula::width - 1;
  require(
      predictions.shape.with_channels(1) == targets.shape && formula.anchor_of(last_item) + 1 == targets.shape.pixels(),
      name, ": predictions of ", predictions.shape, " do not fit this loss over anchors of ", targets.shape);
  const auto loss = graph.template tensor<Real>(name, Shape{}, predictions.needs_gradient);
  graph.record({predictions.id, targets.id, normalizer.id}, {loss.id},
               ops::AnchorLoss<Real, Formula>{formula, weight, predictions, targets, normalizer, loss});
  return loss;
}

}  // namespace pomona
