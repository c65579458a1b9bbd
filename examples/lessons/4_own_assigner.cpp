// Lesson 4: ATSS with another rule for which cells learn from an object: the four cells around its centre, on the level
// whose anchors are nearest its size.
#include <iostream>

#include "pomona/cpu/backend.hpp"
#include "pomona/data/drawn_orchard.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/train/trainer.hpp"

using namespace pomona;

struct AssignAroundCentres {
  static constexpr math::Traversal traversal = math::Traversal::items;
  Index count;
  math::AnchorGrid grid;
  math::BatchObjects objects;
  math::AnchorTarget* targets;

  POMONA_HD int level_for(const Box& box) const {
    const float octaves = std::log2(std::sqrt(box.area()) / grid.anchor(Position{}).width());
    return math::clamp(static_cast<int>(std::lround(octaves)), 0, grid.cells.levels - 1);
  }

  POMONA_HD void operator()(Index anchor) const {
    const Position cell = grid.cell_of(anchor);
    math::AnchorTarget target = math::unassigned(grid, cell, 0, objects.photo_sizes[cell.image]);
    for (int i = 0; i < objects.count(cell.image); ++i) {
      const Target& object = objects.targets[objects.slot(cell.image, i)];
      const float away = math::at_least(std::abs(target.prior.centre_x() - object.box.centre_x()),
                                        std::abs(target.prior.centre_y() - object.box.centre_y()));
      const float closeness = 1 - away / static_cast<float>(grid.stride(cell.level));
      if (cell.level != level_for(object.box) || closeness <= target.centerness) continue;
      target.match(i, object);
      target.centerness = closeness;
    }
    targets[anchor] = target;
  }
};

struct CentreAssignment {
  math::AnchorGrid grid;
  ops::LabelledPhotos labelled;
  Value<math::AnchorTarget> targets;

  void forward(auto& s) const {
    s.launch(AssignAroundCentres{grid.cells.pixels(), grid, labelled.read(s), s.write(targets)});
  }
};

struct CentreHead : AtssHead {
  using AtssHead::AtssHead;

  template <class G>
  Losses<G> losses(const DenseOutputs<G>& outputs, const Photos<G>& photos, const Objects<G>& objects) const {
    G& graph = *photos.rgb.graph;
    const math::AnchorGrid grid = anchors(outputs.deltas.shape);
    const auto targets = graph.template tensor<math::AnchorTarget>("assignment", grid.cells);
    graph.record({}, {targets.id}, CentreAssignment{grid, {photos, objects}, targets});
    return losses_for(outputs, targets);
  }
};

int main() try {
  const auto draw_tree = [](int seed) { return orchard::Painter({128, 128}, Random(seed)); };
  DetectionNet<ResNet, Fpn, CentreHead> net{
      {.depth = 18, .width = 8}, {.width = 16}, {.tower_depth = 1, .norm_groups = 2}};
  net.parameters.initialize(/*seed=*/0);

  Trainer trainer(net, Cpu{}, Optimizer{});
  for (int step = 0; step < 400; ++step) {
    const orchard::Painter tree = draw_tree(step);
    ObjectBatch batch{{tree.image()}, {{}}};
    for (const auto& [centre, radius] : tree.apples()) {
      const BasicBox<double> box{centre.x - radius, centre.y - radius, centre.x + radius, centre.y + radius};
      batch.labels[0].push_back({box.as<float>(), 0});
    }
    trainer.step(batch, /*learning_rate=*/5e-3 * (1 - step / 400.0));
  }
  trainer.store();

  net.settings.input = InputSize::of(128, true);
  net.settings.count_threshold = 0.2F;
  Detector detector(net, Cpu{});
  double drawn = 0;
  double found = 0;
  double reported = 0;
  for (int seed = 1000; seed < 1010; ++seed) {
    const orchard::Painter tree = draw_tree(seed);
    const std::vector<Detection> detections = detector(tree.image());
    reported += static_cast<double>(detections.size());
    for (const orchard::Apple& apple : tree.apples()) {
      const auto near = [&](const Detection& d) {
        return apple.centre.distance_to({d.box.centre_x(), d.box.centre_y()}) < apple.radius / 2;
      };
      drawn += 1;
      found += std::ranges::any_of(detections, near) ? 1 : 0;
    }
  }
  std::cout << "found " << found << " of " << drawn << " apples on unseen trees, with " << reported << " detections\n";
  return found > 0.7 * std::max(drawn, reported) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
