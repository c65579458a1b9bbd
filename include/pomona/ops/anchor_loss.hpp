// Losses summed over anchors or regions, and the totals that normalise them. The totals are an op of their own because
// data-parallel training must sum them over its processes in between.
#pragma once

#include "pomona/math/anchor_loss.hpp"
#include "pomona/math/loss_normalizers.hpp"
#include "pomona/ops/objects.hpp"

namespace pomona {
namespace ops {

template <class G, class Real = typename G::Real>
struct LossNormalizers {
  Value<math::AnchorTarget> targets;
  Value<math::Normalizers<Real>> totals;
  decltype(G::across_processes) across_processes;

  void forward(auto& s) const {
    using Total = math::TotalNormalizers<Real>;
    const Shape& shape = targets.shape;
    Real* per_plane = s.template scratch<Real>(Index{shape.planes()} * math::CountTargets<Real>::terms);
    s.launch(math::CountTargets<Real>{shape.planes(), shape, s.read(targets), per_plane});
    Real* sums = across_processes ? s.template scratch<Real>(Total::terms) : nullptr;
    s.launch(Total{1, shape, per_plane, s.write(totals), sums});
    if (!across_processes) return;
    across_processes(s, sums, Total::terms);
    s.launch(math::NormalizersFromTotals<Real>{1, sums, s.write(totals)});
  }
};

template <class Real, class Formula>
struct AnchorLoss {
  Formula formula;
  Value<Real> predictions;
  Value<math::AnchorTarget> targets;
  std::optional<Value<std::uint8_t>> excused;
  Value<math::Normalizers<Real>> totals;
  Real math::Normalizers<Real>::*normalizer;
  Real weight;
  Value<Real> loss;

  void forward(auto& s) const {
    using Sum = math::SumLossTerms<Real, Formula>;
    const auto groups = static_cast<int>(divide_up(items(), Index{Sum::group_length}));
    Real* partials = s.template scratch<Real>(groups);
    s.launch(Sum{groups, terms(s), partials});
    s.launch(math::TotalLoss<Real>{1, groups, partials, scale(s), s.write(loss)});
  }

  void backward(auto& s) const {
    s.launch(
        math::LossGradient<Real, Formula>{items(), terms(s), scale(s), s.gradient(loss), s.gradient_sink(predictions)});
  }

  Index items() const { return predictions.shape.elements() / Formula::width; }
  math::LossScale<Real> scale(auto& s) const { return {weight, &(s.read(totals)->*normalizer)}; }
  math::LossTerms<Real, Formula> terms(auto& s) const {
    return {items(), formula, s.read(predictions), s.read(targets), s.read(excused)};
  }
};

}  // namespace ops

/// The losses over one set of targets. math/detection_losses.hpp has the formulas.
template <class G>
class AnchorLosses {
 public:
  using Real = typename G::Real;
  using By = math::Normalizers<Real>;

  explicit AnchorLosses(AnchorTargets<G> targets)
      : targets_(targets), totals_(targets.graph->template tensor<By>(targets.name() + ".normalizers", Shape{})) {
    G& graph = *targets.graph;
    graph.record({targets.id}, {totals_.id}, ops::LossNormalizers<G>{targets, totals_, graph.across_processes});
  }

  /// weight * (the sum of `formula` over the items that are not `excused`) / normalizer.
  template <class Formula>
  RealTensor<G> operator()(const std::string& name, const Formula& formula, RealTensor<G> predictions,
                           Real By::*normalizer, double weight = 1,
                           std::optional<Value<std::uint8_t>> excused = {}) const {
    G& graph = *targets_.graph;
    const Index last_item = predictions.shape.elements() / Formula::width - 1;
    require(predictions.shape.with_channels(targets_.shape.channels) == targets_.shape &&
                formula.anchor_of(last_item) + 1 == targets_.shape.elements(),
            name, ": predictions of ", predictions.shape, " do not fit this loss over targets of ", targets_.shape);
    const auto loss = graph.template tensor<Real>(name, Shape{}, predictions.needs_gradient);
    graph.record({predictions.id, targets_.id, totals_.id}, {loss.id},
                 ops::AnchorLoss<Real, Formula>{formula, predictions, targets_, excused, totals_, normalizer,
                                                static_cast<Real>(weight), loss});
    return loss;
  }

 private:
  AnchorTargets<G> targets_;
  Tensor<G, By> totals_;
};

}  // namespace pomona
