// A training run as one page: its curves, and then what detection_report.hpp or segmentation_report.hpp says of the
// finished model.
#pragma once

#include "pomona/report/line_chart.hpp"
#include "pomona/report/page.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona {

/// How a finished model does on some photos.
struct Assessment {
  std::vector<html::Fact> facts;
  Html sections;
};

namespace html {

inline Html chart_figure(const LineChart& chart, const Html& title, const Html& caption) {
  return figure(tag("div class=chart", Html::trusted(chart.svg())), title, caption);
}

}  // namespace html

class TrainingReport {
 public:
  /// Give it every step, as RunOptions::on_step gets them.
  void add(const StepReport& report) {
    losses_.resize(1 + report.losses.size());
    const auto extend = [&](std::size_t line, const std::string& name, double value) {
      losses_[line].name = name;
      losses_[line].values.push_back(value);
    };
    extend(0, "total", report.total_loss());
    for (std::size_t i = 0; i < report.losses.size(); ++i) extend(1 + i, report.losses[i].name, report.losses[i].value);
    if (!report.validation.empty()) curve_[report.step] = report.validation;
    steps_ = report.step;
  }

  /// By step.
  const std::map<Index, Scores>& curve() const { return curve_; }

  /// `remark` goes above the figures, if there is one.
  std::string page(const std::string& run, const Assessment& assessment, const std::string& remark = "") const {
    using namespace html;
    const Html loss = chart_figure({"Loss", "Step", losses_}, "Training loss.",
                                   "Each point is the mean of a stretch of steps, on augmented photos.");
    const Html curves = section(
        "How training went",
        "The loss should fall and level out. If validation is still rising at the end, train for longer. If it falls "
        "while the loss does too, the model is learning its photos by heart, and needs more of them.",
        panels(loss + validation_figure()));
    return html::page(
        "Training report", text(run, ", ", count_of(steps_, "step")),
        (remark.empty() ? Html() : note(remark)) + facts(assessment.facts) + curves + assessment.sections);
  }

 private:
  Html validation_figure() const {
    if (curve_.empty()) {
      return html::tag("div", html::note("There is no validation curve. It needs validation photos, and a run that is "
                                         "long enough to score some of them in a small share of its time."));
    }
    std::map<std::string, LineChart::Line> lines;
    for (const auto& [step, scores] : curve_) {
      for (const auto& [name, score] : scores) {
        lines[name].places.push_back(static_cast<double>(step));
        lines[name].values.push_back(score);
      }
    }
    LineChart chart{"Score", "Step", {}, {static_cast<double>(steps_), 1}};
    for (const auto& [name, line] : lines) chart.lines.push_back({name, line.values, line.places});
    return html::chart_figure(chart, "Validation.",
                              "Scored during the run on a fixed sample of the validation photos, so the last point "
                              "may differ from the final scores, which use them all.");
  }

  std::vector<LineChart::Line> losses_;
  std::map<Index, Scores> curve_;
  Index steps_ = 0;
};

/// The largest first, leaving out any that is zero.
inline std::vector<std::size_t> indices_of_largest(const std::vector<double>& values, std::size_t most) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return values[i] == 0; });
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return values[i]; });
  order.resize(std::min(order.size(), most));
  return order;
}

}  // namespace pomona
