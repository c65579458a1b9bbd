// A dense head's outputs as one number for each cell, and what focal loss makes of them.
#pragma once

#include "pomona/explain/detector_tensors.hpp"
#include "pomona/explain/explanation.hpp"

namespace pomona::explaining {

/// The class loss, term by term from the formulas that training sums.
struct FocalWeights {
  static constexpr double easy_below = 0.1;

  struct Sums {
    Index terms = 0;
    double cross_entropy = 0, focal = 0;

    void add(const Sums& other) {
      *this = {terms + other.terms, cross_entropy + other.cross_entropy, focal + other.focal};
    }
  };

  Sums easy, hard, positive, all;
  /// For each cell, its focal loss over its cross-entropy.
  std::vector<float> by_cell;

  FocalWeights(const HeadOutputs& head, const Teaching& teaching) {
    require(std::ssize(teaching.targets) == head.grid.cells.elements(), "the assignment is not of the head's anchors");
    const math::FocalLoss focal{head.classes()};
    const Index per_cell = Index{head.grid.cells.channels} * focal.classes;
    for (Index cell = 0; cell < head.grid.cells.pixels(); ++cell) {
      Sums own;
      for (Index item = cell * per_cell; item < (cell + 1) * per_cell; ++item) {
        math::AnchorTarget target = teaching.targets[focal.anchor_of(item)];
        if (!math::FocalLoss::applies(item, target) || (!teaching.excused.empty() && teaching.excused[item])) continue;
        if (head.class_blind) target.label = std::min(target.label, 0);
        if (target.label != item % focal.classes) target.label = math::AnchorTarget::background;
        const double logit = head.class_logits[item];
        const Sums term{1, math::ObjectnessLoss{}(item, target, &logit), focal(item, target, &logit)};
        (target.positive() ? positive : math::sigmoid(logit) < easy_below ? easy : hard).add(term);
        own.add(term);
      }
      by_cell.push_back(static_cast<float>(html::share(own.focal, own.cross_entropy).value_or(0)));
      all.add(own);
    }
  }

  Html table() const {
    using namespace html;
    const auto row = [&](const std::string& name, const Sums& sums) -> Row {
      const auto plain = share(sums.cross_entropy, all.cross_entropy), weighted = share(sums.focal, all.focal);
      return {name, grouped(sums.terms), percent(plain) + bar(plain), percent(weighted) + bar(weighted)};
    };
    return html::table({"Anchor and class pairs", "How many", "Share of plain cross-entropy", "Share of focal loss"},
                       {row(text("Easy background, scored under ", easy_below), easy), row("Hard background", hard),
                        row("Positives", positive)});
  }
};

/// For each level, its maps row by row.
inline json level_numbers(const HeadOutputs& head, const FocalWeights& weights) {
  const Shape& cells = head.grid.cells;
  json levels;
  for (int level = 0; level < cells.levels; ++level) {
    std::vector<float> scores, centerness;
    std::vector<int> labels;
    for (Index cell = cells.first_pixel(level); cell < cells.first_pixel(level + 1); ++cell) {
      const Index best = head.best_of(cell);
      scores.push_back(math::sigmoid(head.class_logits[best]));
      labels.push_back(static_cast<int>(best % head.classes()));
      if (!head.centerness_logits.empty()) centerness.push_back(math::sigmoid(head.centerness_logits[cell]));
    }
    json& own = levels[level] = {
        {"stride", head.grid.stride(level)},
        {"rows", cells.extents[level].height},
        {"columns", cells.extents[level].width},
        {"score", rounded(scores)},
        {"focal", rounded(std::span(weights.by_cell).subspan(cells.first_pixel(level), scores.size()))}};
    if (!centerness.empty()) own["centerness"] = rounded(centerness);
    if (head.classes() > 1) own["label"] = labels;
  }
  return levels;
}

}  // namespace pomona::explaining
