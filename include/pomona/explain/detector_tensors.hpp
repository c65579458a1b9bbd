// Runs a detector's own two graphs on one view, and reads the tensors inside them. Ops are found by their types, so
// this serves any head that is made of the library's ops.
#pragma once

#include "pomona/cpu/backend.hpp"
#include "pomona/explain/layers.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/ops/anchor_loss.hpp"
#include "pomona/ops/decode_anchors.hpp"
#include "pomona/train/batch.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona::explaining {

/// The outputs of the dense head, which in a two-stage detector is the proposal network.
struct HeadOutputs {
  math::AnchorGrid grid;
  /// It scores "any object", as one class.
  bool class_blind;
  /// Absent if `deltas` are FSAF's distances.
  std::optional<math::DeltaCoder> coder;
  std::vector<float> class_logits, deltas, centerness_logits;

  int classes() const { return static_cast<int>(std::ssize(class_logits) / grid.cells.elements()); }

  /// The cell's best (anchor, class) pair, as an index into `class_logits`.
  Index best_of(Index cell) const {
    const Index pairs = Index{grid.cells.channels} * classes();
    const auto first = class_logits.begin() + cell * pairs;
    return std::max_element(first, first + pairs) - class_logits.begin();
  }
};

struct Prediction {
  HeadOutputs head;
  /// Best first. Only a two-stage detector has proposals.
  std::vector<Detection> proposals, before_nms, after_nms;
  Layers layers;
};

template <class Coder, class G>
auto keep_head(G& graph, const ops::DecodeAnchors<float, Coder>& op) {
  for (const Value<float>& output : {op.class_logits, op.deltas, op.centerness_logits.value_or(op.deltas)})
    kept(graph, output);
  return std::function([op](Plan<G>& plan) {
    HeadOutputs head{op.grid, op.level_as_label, {}, plan.read(op.class_logits), plan.read(op.deltas)};
    if (op.centerness_logits) head.centerness_logits = plan.read(*op.centerness_logits);
    if constexpr (std::is_same_v<Coder, math::DeltaCoder>) head.coder = op.coder;
    return head;
  });
}

template <class Net>
Prediction predict(const Net& net, const Image& image) {
  InferenceGraph<Cpu> graph(net.parameters);
  const Photos photos(graph, 1, image.size().padded());
  net.detections(photos, net.settings.selection);
  Prediction prediction{.layers = Layers::of(graph)};

  const auto by_deltas = graph.ops<ops::DecodeAnchors<float, math::DeltaCoder>>();
  const auto by_edges = graph.ops<ops::DecodeAnchors<float, math::EdgeCoder>>();
  require(by_deltas.size() + by_edges.size() == 1, "only a detector with one dense head can be explained");
  const auto read_head = by_edges.empty() ? keep_head(graph, by_deltas[0]) : keep_head(graph, by_edges[0]);
  const std::vector<ops::Suppress> suppressions = graph.ops<ops::Suppress>();
  const ops::Suppress &first = suppressions.front(), &last = suppressions.back();
  kept(graph, first.kept);
  kept(graph, first.kept_counts);
  kept(graph, last.candidates);
  kept(graph, last.scores);

  Runtime runtime(net.parameters, Cpu{}, Mode::inference);
  Plan plan(std::move(graph), runtime);
  write_photos(plan, photos, std::span(&image, 1));
  plan.run();
  prediction.head = read_head(plan);
  const auto survivors = [&](const ops::Suppress& op) { return plan.read(op.kept, 0, plan.read(op.kept_counts)[0]); };
  if (suppressions.size() > 1) prediction.proposals = survivors(first);
  prediction.after_nms = survivors(last);
  const std::vector<Detection> candidates = plan.read(last.candidates);
  const std::vector<float> scores = plan.read(last.scores);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] > last.least_score) prediction.before_nms.push_back(candidates[i]);
  }
  std::ranges::stable_sort(prediction.before_nms, std::greater(), &Detection::score);
  return prediction;
}

/// The forward half of a training step.
struct Teaching {
  /// One for each of the dense head's anchors, before any sampling.
  std::vector<math::AnchorTarget> targets;
  bool uses_focal_loss = false;
  /// Non-zero for class logits with no loss. May be empty.
  std::vector<std::uint8_t> excused;
  std::vector<NamedLoss> losses;
};

/// It freezes `net`, so that batch norms use their stored statistics, as in prediction.
template <class Net>
Teaching teach(Net& net, const ObjectBatch& batch) {
  for (Parameter& parameter : net.parameters) parameter.frozen = true;
  TrainingGraph<Cpu> graph(net.parameters);
  const Photos photos(graph, 1, padded_size(batch.images));
  const auto objects = ObjectBatch::label_input(graph, shape_of(batch));
  const auto losses = net.losses(photos, objects);
  Teaching teaching;
  for (const auto& loss : losses) teaching.losses.push_back({graph.name_of(graph.keep(loss).id)});
  const auto targets = kept(graph, graph.find<math::AnchorTarget>("assignment"));
  std::optional<Value<std::uint8_t>> excused;
  for (const auto& focal : graph.ops<ops::AnchorLoss<float, math::FocalLoss>>()) {
    teaching.uses_focal_loss = true;
    if (focal.excused) excused = kept(graph, *focal.excused);
  }

  Runtime runtime(net.parameters, Cpu{}, Mode::training);
  Plan plan(std::move(graph), runtime);
  write_photos(plan, photos, batch.images);
  batch.write_labels(plan, objects, net.class_count());
  plan.run();
  teaching.targets = plan.read(targets);
  if (excused) teaching.excused = plan.read(*excused);
  for (std::size_t i = 0; i < losses.size(); ++i) teaching.losses[i].value = plan.read(losses[i])[0];
  return teaching;
}

}  // namespace pomona::explaining
