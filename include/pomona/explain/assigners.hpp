// The three assignment ops that training uses, run on the same objects and on one model's pyramid.
#pragma once

#include "pomona/detection/atss_head.hpp"
#include "pomona/detection/fsaf_head.hpp"
#include "pomona/explain/detector_tensors.hpp"
#include "pomona/explain/explanation.hpp"

namespace pomona::explaining {

struct Assignment {
  math::AnchorGrid grid;
  std::vector<math::AnchorTarget> targets;

  bool same_as(const Assignment& other) const {
    return std::ranges::equal(targets, other.targets,
                              [](const auto& a, const auto& b) { return a.prior == b.prior && a.object == b.object; });
  }
};

struct Assignments {
  Assignment atss, retinanet, fsaf;
  /// [object][level]
  std::vector<math::AtssCandidates> candidates;
  std::vector<float> level_losses;
  /// [object]
  std::vector<float> thresholds;
};

/// FSAF picks levels by a network's outputs. Another kind of head lends it those of each cell's best anchor.
inline HeadOutputs as_fsaf(const HeadOutputs& head) {
  if (!head.coder) return head;
  HeadOutputs lent{FsafHead::grid(head.grid.cells, head.grid.finest_stride)};
  for (Index cell = 0; cell < head.grid.cells.pixels(); ++cell) {
    const Index anchor = head.best_of(cell) / head.classes();
    const Position at = head.grid.cell_of(anchor);
    const Box prior = head.grid.anchor(at, head.grid.kind_of(anchor));
    const Box box = head.coder->decode(prior, &head.deltas[4 * anchor]);
    const float x = prior.centre_x(), y = prior.centre_y(), unit = 4 * lent.grid.anchor(at).width();
    for (const float distance : {y - box.y1, box.y2 - y, x - box.x1, box.x2 - x})
      lent.deltas.push_back(distance / unit);
    std::copy_n(&head.class_logits[anchor * head.classes()], head.classes(), std::back_inserter(lent.class_logits));
  }
  return lent;
}

inline Assignments assign_three_ways(const HeadOutputs& head, ObjectBatch batch) {
  for (Target& target : batch.labels[0]) target.label = head.class_blind ? std::min(target.label, 0) : target.label;
  const HeadOutputs lent = as_fsaf(head);
  Assignments all{{AtssHead::grid(head.grid.cells, head.grid.finest_stride)},
                  {RetinaHead::grid(head.grid.cells, head.grid.finest_stride)},
                  {lent.grid}};

  const Parameters none;
  InferenceGraph<Cpu> graph(none);
  const Photos photos(graph, 1, padded_size(batch.images));
  const auto objects = ObjectBatch::label_input(graph, shape_of(batch));
  const auto class_logits = graph.input("class logits", head.grid.cells.with_channels(head.classes()));
  const auto distances = graph.input("distances", head.grid.cells.with_channels(4));
  const auto atss = atss_assign(all.atss.grid, photos, objects);
  const auto retinanet = max_iou_assign(all.retinanet.grid, RetinaHead::thresholds, photos, objects);
  const auto fsaf = fsaf_assign(all.fsaf.grid, class_logits, distances, photos, objects).targets;

  Runtime runtime(none, Cpu{}, Mode::inference);
  Plan plan(std::move(graph), runtime, PlanStyle::inspectable);
  write_photos(plan, photos, batch.images);
  batch.write_labels(plan, objects, head.classes());
  plan.write(class_logits, lent.class_logits);
  plan.write(distances, lent.deltas);
  plan.run();
  all.atss.targets = plan.read(atss);
  all.retinanet.targets = plan.read(retinanet);
  all.fsaf.targets = plan.read(fsaf);
  all.candidates = plan.read(plan.find<math::AtssCandidates>("assignment.candidates"));
  all.thresholds = plan.read(plan.find("assignment.thresholds"));
  all.level_losses = plan.read(plan.find("assignment.level_losses"));
  return all;
}

/// One object's candidates by level, with what became of each, and its threshold.
inline json atss_numbers(const Assignments& all, int object) {
  const math::AnchorGrid& grid = all.atss.grid;
  const float threshold = all.thresholds[object];
  json levels;
  double sum = 0, count = 0;
  for (int level = 0; level < grid.cells.levels; ++level) {
    const math::AtssCandidates& own = all.candidates[Index{object} * grid.cells.levels + level];
    for (int i = 0; i < own.count; ++i, ++count) {
      const math::AnchorTarget& target = all.atss.targets[grid.cells.first_pixel(level) + own.cells[i]];
      const char* lost = own.ious[i] < threshold ? "low" : target.positive() ? "taken" : "outside";
      levels[level].push_back({{"box", rounded(target.prior)},
                               {"iou", rounded(own.ious[i])},
                               {"fate", target.object == object ? "positive" : lost}});
      sum += own.ious[i];
    }
  }
  return {{"candidates", levels}, {"mean", rounded(sum / count)}, {"threshold", rounded(threshold)}};
}

/// Null on a level where the object has no cell.
inline json level_loss_numbers(const Assignments& all, int object) {
  constexpr float without_cells = 1e6;
  const int levels = all.fsaf.grid.cells.levels;
  json losses;
  for (const float loss : std::span(all.level_losses).subspan(Index{object} * levels, levels))
    losses.push_back(loss < without_cells ? rounded(loss) : json());
  return losses;
}

/// Totals, and the positives of each object.
inline json assignment_numbers(const Assignment& assignment, std::size_t objects) {
  json positives(objects, json::array());
  Index total = 0, ignored = 0;
  for (const math::AnchorTarget& target : assignment.targets) {
    ignored += target.label == math::AnchorTarget::ignored ? 1 : 0;
    if (!target.positive()) continue;
    ++total;
    positives[target.object].push_back({{"anchor", target.anchor},
                                        {"level", assignment.grid.cell_of(target.anchor).level},
                                        {"box", rounded(target.prior)},
                                        {"iou", rounded(math::exact_iou(target.prior, target.box))}});
  }
  return {{"anchors", assignment.targets.size()}, {"total", total}, {"ignored", ignored}, {"positives", positives}};
}

}  // namespace pomona::explaining
