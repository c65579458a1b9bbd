// A detector's part of the training report: precision and recall, and the photos with the most mistakes.
#pragma once

#include "pomona/data/read_photo.hpp"
#include "pomona/eval/average_precision.hpp"
#include "pomona/report/training_report.hpp"

namespace pomona {
namespace detection_report {

using scoring::Verdict;

/// One photo's counted detections and its objects, matched at IoU 0.5 by COCO's rules.
struct Judged {
  std::vector<Detection> right, wrong;
  std::vector<Object> found, missed;

  Judged(const Photo& photo, const std::vector<Detection>& detections, float threshold) {
    std::map<int, std::pair<Photo, std::vector<Detection>>> by_class;
    for (const Object& object : photo.objects) by_class[object.label].first.objects.push_back(object);
    for (const Detection& detection : detections) {
      if (detection.score >= threshold) by_class[detection.label].second.push_back(detection);
    }
    for (auto& [label, own] : by_class) {
      std::ranges::stable_sort(own.second, std::greater(), &Detection::score);
      std::vector<scoring::Ranking> rankings(label + 1);
      scoring::add_photo(own.first, own.second, rankings);
      add(rankings.back(), own.second);
    }
  }

  /// The mistakes. Doubt about a right detection adds less than one.
  double badness() const {
    const double doubt = right.empty() ? 0 : 1 - std::ranges::min(right, {}, &Detection::score).score;
    return static_cast<double>(wrong.size() + missed.size()) + doubt;
  }

 private:
  void add(const scoring::Ranking& ranking, const std::vector<Detection>& ranked) {
    const auto [objects_to_find, verdicts, taken] = scoring::match_as_coco(ranking, {});
    for (std::size_t i = 0; i < ranked.size(); ++i) {
      if (verdicts[i] != Verdict::ignored) (verdicts[i] == Verdict::right ? right : wrong).push_back(ranked[i]);
    }
    for (std::size_t i = 0; i < ranking.objects.size(); ++i) {
      if (!ranking.objects[i].crowd) (taken[i] ? found : missed).push_back(ranking.objects[i]);
    }
  }
};

struct Tally {
  Index right = 0, wrong = 0, missed = 0;

  std::optional<double> precision() const { return among(wrong); }
  std::optional<double> recall() const { return among(missed); }
  std::optional<double> among(Index others) const {
    return html::share(static_cast<double>(right), static_cast<double>(right + others));
  }
};

/// Down the ranking of one class, at up to 200 of its right detections.
inline LineChart::Line precision_line(const std::string& name, const scoring::Ranking& ranking) {
  const scoring::Matching matching = scoring::match_as_coco(ranking, {});
  const Index last = std::ranges::count(matching.verdicts, Verdict::right), stride = 1 + last / 200;
  LineChart::Line line{name};
  Tally tally{.missed = matching.objects_to_find};
  for (const Verdict verdict : matching.verdicts) {
    if (verdict == Verdict::wrong) ++tally.wrong;
    if (verdict != Verdict::right) continue;
    --tally.missed;
    if ((last - ++tally.right) % stride != 0) continue;
    line.places.push_back(*tally.recall());
    line.values.push_back(*tally.precision());
  }
  return line;
}

inline Html precision_figure(const Dataset& dataset, const std::vector<std::vector<Detection>>& per_photo) {
  constexpr std::size_t most_lines = 7;
  const std::vector<scoring::Ranking> rankings = scoring::rank(dataset, per_photo);
  std::vector<double> sizes;
  for (const scoring::Ranking& ranking : rankings) sizes.push_back(static_cast<double>(ranking.objects.size()));
  LineChart chart{"Precision", "Recall", {}, {1, 1}};
  for (const std::size_t label : indices_of_largest(sizes, most_lines))
    chart.lines.push_back(precision_line(dataset.classes[label], rankings[label]));
  return html::chart_figure(chart, "As the threshold falls,",
                            text("more objects are found, and more detections are false. AP50 is about the area under "
                                 "the curve.",
                                 rankings.size() > most_lines ? " Only the commonest classes are drawn." : ""));
}

inline Html photo_figure(const Photo& photo, const Judged& judged, const std::vector<std::string>& classes) {
  using namespace html;
  const auto named = [&](const Detection& one) { return classes[one.label] + ' ' + fixed(one.score, 2); };
  Html boxes;
  for (const Object& object : judged.found) boxes += outline(object.box.as<float>(), "label", classes[object.label]);
  for (const Detection& detection : judged.right) boxes += outline(detection.box, "right", named(detection));
  for (const Object& object : judged.missed) boxes += outline(object.box.as<float>(), "missed", classes[object.label]);
  for (const Detection& detection : judged.wrong) boxes += outline(detection.box, "wrong", named(detection));
  if (judged.found.size() + judged.missed.size() > 100) boxes = tag("g class=thin", boxes);
  return tag("div tabindex=0", figure(photo_of(shrunk(read_photo(photo), 1280), photo.size, boxes), photo.name,
                                      text(judged.right.size(), " found, ", judged.missed.size(), " missed, ",
                                           judged.wrong.size(), " false")));
}

}  // namespace detection_report

/// `per_photo` is what detect_dataset() gives, and detections count from `threshold` on. It reads the worst photos.
inline Assessment assess(const Dataset& dataset, const std::vector<std::vector<Detection>>& per_photo,
                         float threshold) {
  using namespace detection_report;
  using namespace html;
  const DetectionScores scores = score_detections(dataset, per_photo);
  std::vector<Tally> tallies(dataset.classes.size());
  std::vector<double> badness;
  for (std::size_t i = 0; i < per_photo.size(); ++i) {
    const Judged judged(dataset.photos[i], per_photo[i], threshold);
    for (const Detection& detection : judged.right) ++tallies[detection.label].right;
    for (const Detection& detection : judged.wrong) ++tallies[detection.label].wrong;
    for (const Object& object : judged.missed) ++tallies[object.label].missed;
    badness.push_back(judged.badness());
  }

  Tally all;
  std::vector<Row> rows;
  for (std::size_t label = 0; label < tallies.size(); ++label) {
    const Tally& own = tallies[label];
    all = {all.right + own.right, all.wrong + own.wrong, all.missed + own.missed};
    rows.push_back({dataset.classes[label], grouped(own.right), grouped(own.missed), grouped(own.wrong),
                    fixed(own.precision()), fixed(own.recall()), fixed(scores.classes[label].ap50)});
  }
  const Html by_class = figure(table({"Class", "Found", "Missed", "False", "Precision", "Recall", "AP50"}, rows),
                               "At the count threshold,", text("which is a score of ", fixed(threshold), '.'));

  Html gallery;
  for (const std::size_t i : indices_of_largest(badness, 6))
    gallery += photo_figure(dataset.photos[i], {dataset.photos[i], per_photo[i], threshold}, dataset.classes);
  const Html legend = key("var(--positive)", "right detection") + key("#fff", "its label") +
                      key("var(--missed)", "missed label") + key("var(--wrong)", "false detection");

  return {
      {{fixed(scores.ap50), "AP50"},
       {fixed(scores.ap), "AP"},
       {fixed(all.precision()), "precision"},
       {fixed(all.recall()), "recall"},
       {grouped(all.right + all.missed), "objects in " + count_of(std::ssize(dataset.photos), "photo")}},
      section("Precision and recall",
              "Precision is the share of detections that are right, and recall the share of objects that are found. "
              "A detection is right if it overlaps a label of its class by an IoU of 0.5 or more.",
              panels(precision_figure(dataset, per_photo) + by_class)) +
          section("The worst photos",
                  "Those with the most missed objects and false detections, and then the least sure. Look for wrong "
                  "labels first: a false "
                  "detection is often an object that nobody labelled. Click a photo to enlarge it.",
                  gallery.markup().empty() ? tag("p", "No photo has a mistake.")
                                           : tag("p", legend) + tag("div class=gallery", gallery))};
}

}  // namespace pomona
