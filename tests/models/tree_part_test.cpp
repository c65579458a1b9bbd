// The segmenter against PyTorch's stored answers, its published cost, and prediction in tiles.
#include "pomona/models/tree_part.hpp"

#include <set>

#include "pomona/predict/segmenter.hpp"
#include "support/model_checks.hpp"

namespace pomona::test {
namespace {

Subject<TreePartNet> subject_of(bool large) {
  const TreePartNet blank{{large, 1e-3}, (large ? tree_part_large() : tree_part_small()).config().decoder};
  return {large ? "tree_part_large" : "tree_part_small", blank, timm_names({large})};
}

const Subject<TreePartNet>& small() {
  static const Subject<TreePartNet> shared = subject_of(false);
  return shared;
}

MaskBatch striped_batch(const Oracle& oracle) {
  MaskBatch batch;
  for (const auto& size : oracle.inputs["training_photos"]) {
    batch.images.push_back(formula_photo({size[0], size[1]}));
    Mask& mask = batch.labels.emplace_back(Mask::filled(batch.images.back().size()));
    for (int y = 0; y < mask.height; ++y) {
      for (int x = 0; x < mask.width; ++x) {
        const int stripe = (y / 13 + x / 17) % 4;
        *mask.pixel(y, x) = stripe == 3 ? Mask::ignored : stripe;
      }
    }
  }
  return batch;
}

Index inference_multiply_adds(const TreePartNet& net) {
  InferenceGraph<Cpu> graph(net.parameters);
  net.classes(Photos(graph, 1, {480, 640}));
  return footprint(graph).multiply_adds;
}

void check_segmenter(const Subject<TreePartNet>& subject) {
  const auto& [oracle, net, renamed] = subject;
  const Image photo = formula_photo({oracle.inputs["test_photo"][0], oracle.inputs["test_photo"][1]});
  InferenceGraph<Cpu> graph(net.parameters);
  const Photos photos(graph, 1, photo.size());
  const auto logits = graph.keep(net(photos));
  Runtime runtime(net.parameters, Cpu{}, Mode::inference);
  Plan plan(graph, runtime);
  write_photos(plan, photos, {&photo, 1});
  plan.run();
  CHECK(largest_difference(plan.read(logits), oracle["logits"]) <= 1e-4);

  const Mask mask = Segmenter(net, Cpu{})(photo);
  const auto agrees = [](int ours, float theirs) {
    return static_cast<float>(ours) == theirs || theirs == Mask::ignored;
  };
  CHECK(std::ranges::equal(mask.labels, oracle["classes"], agrees));
  CHECK(std::set(mask.labels.begin(), mask.labels.end()).size() >= 2);

  Pass<Cpu, MaskBatch> pass(net, striped_batch(oracle), PlanStyle::fast);
  const std::vector<NamedLoss> losses = pass.recorded.read(pass.plan);
  CHECK(distance(std::vector{losses.at(0).value, losses.at(1).value}, oracle["losses"]) <= 1e-4);
  check_gradients(subject, striped_batch(oracle));
}

TEST_CASE("tree-part-large is PyTorch's") { check_segmenter(subject_of(true)); }
TEST_CASE("tree-part-small is PyTorch's") { check_segmenter(small()); }

TEST_CASE("the segmenter has the parameters and multiply-accumulates of its definition") {
  const auto deployed = [](const TreePartNet& net) {
    TreePartNet::Config config = net.config();
    config.decoder.auxiliary_head = false;
    return TreePartNet(config).parameters.weight_count();
  };
  CHECK(tree_part_large().parameters.weight_count() == 3'062'526);
  CHECK(tree_part_small().parameters.weight_count() == 1'059'742);
  CHECK(deployed(tree_part_large()) == 3'045'003);
  CHECK(deployed(tree_part_small()) == 1'049'131);
  CHECK(inference_multiply_adds(tree_part_large()) == 2'200'764'864);
  CHECK(inference_multiply_adds(tree_part_small()) == 1'136'966'336);
}

TEST_CASE("each module can be left out, and every remaining weight still learns") {
  for (const auto module :
       {&TreePartDecoder::pyramid_pooling, &TreePartDecoder::attention, &TreePartDecoder::aggregation,
        &TreePartDecoder::l2_norm, &TreePartDecoder::auxiliary_head}) {
    TreePartNet::Config config = tree_part_small().config();
    config.decoder.*module = false;
    TreePartNet net(config);
    CHECK(net.parameters.weight_count() < tree_part_small().parameters.weight_count());
    net.parameters.initialize(0);
    const Parameters before = net.parameters;
    Trainer trainer(net, Cpu{}, {Optimizer::Rule::sgd, 0});
    trainer.step(striped_batch(small().oracle), 1);
    trainer.store();
    CHECK(std::ranges::none_of(before.ids(),
                               [&](ParameterId id) { return before[id].values == net.parameters[id].values; }));
  }
}

TEST_CASE("weight decay reaches everything but the backbone, and ignored pixels teach nothing") {
  TreePartNet net = small().net;
  MaskBatch batch = striped_batch(small().oracle);
  for (Mask& mask : batch.labels) std::ranges::fill(mask.labels, Mask::ignored);
  Trainer trainer(net, Cpu{}, {Optimizer::Rule::sgd, 0.5});
  CHECK(trainer.step(batch, 1).at(0).value == 0);
  trainer.store();
  for (const ParameterId id : net.parameters.ids()) {
    const Parameter& before = small().net.parameters[id];
    if (before.learns())
      CHECK(length(net.parameters[id].values) == length(before.values) * (before.within("backbone") ? 1 : 0.5));
  }
}

TEST_CASE("tiles cover a side once, away from their inner edges") {
  Random random(6);
  for (int trial = 0; trial < 200; ++trial) {
    const int side = 1 + random.below(3000);
    const int length = 32 + random.below(600);
    const int overlap = length / 4;
    int covered = 0;
    for (const TileSpan& span : tile_spans(side, length, overlap)) {
      CHECK((span.own_begin == covered && span.own_end > covered && span.start + std::min(length, side) <= side));
      CHECK((span.own_begin == 0 || span.own_begin - span.start >= overlap / 2));
      CHECK((span.own_end == side || span.start + length - span.own_end >= overlap / 2));
      covered = span.own_end;
    }
    CHECK(covered == side);
  }
}

TEST_CASE("a large photo's mask is made of its tiles' masks") {
  TreePartNet net = small().net;
  net.settings.tile_height = 64;
  net.settings.tile_width = 96;
  const Segmenter segmenter(net, Cpu{});
  const Image photo = formula_photo({150, 301});
  const Mask whole = segmenter(photo);
  REQUIRE(whole.size() == photo.size());
  const TileSpan rows = tile_spans(150, 64, 16)[1];
  const TileSpan columns = tile_spans(301, 96, 16).back();
  const Mask tile = segmenter(crop(photo, {columns.start, rows.start, 301, rows.start + 64}));
  for (int y = rows.own_begin; y < rows.own_end; ++y) {
    CHECK(std::equal(whole.pixel(y, columns.own_begin), whole.pixel(y, 301),
                     tile.pixel(y - rows.start, columns.own_begin - columns.start)));
  }
  for (const Extent size : {Extent{1, 1}, Extent{5, 4000}}) CHECK(segmenter(formula_photo(size)).size() == size);
}

}  // namespace
}  // namespace pomona::test
