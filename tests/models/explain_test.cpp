// The numbers on an explaining page, against those that training and prediction give.
#include "pomona/explain/explain_detector.hpp"
#include "pomona/explain/explain_segmenter.hpp"
#include "pomona/models/any_detector.hpp"
#include "pomona/models/tree_part.hpp"
#include "support/hostile_text.hpp"
#include "support/model_checks.hpp"

namespace pomona::test {
namespace {

Image noisy_photo(Extent size) {
  Random random(1);
  Image image = Image::black(size);
  std::ranges::generate(image.rgb, [&] { return random.bits(); });
  return image;
}

/// Boxes that overlap, so that they compete for anchors, and a crowd.
Dataset crowded_scene(Extent size, int objects) {
  Random random(2);
  Photo photo{"", hostile_name, size, {{{0, 0, 30, 30}, 0, true}}, {}, [=] { return noisy_photo(size); }};
  for (int i = 0; i < objects; ++i) {
    const int width = 8 + random.below(60), height = 8 + random.below(60);
    const int x = random.below(size.width - width), y = random.below(size.height - height);
    photo.objects.push_back({BasicBox<int>{x, y, x + width, y + height}.as<double>(), i % 2});
  }
  return {{"apple", hostile_name}, {photo}};
}

DetectorNet untrained_detector(const std::string& name) {
  DetectorNet net = make_detector(name, 2);
  net.parameters.initialize(0);
  net.settings.classes = {"apple", hostile_name};
  net.settings.input = {96, 128};
  net.settings.selection.least_score = 0.005;
  return net;
}

TEST_CASE("a page shows the positives that training assigns, and the boxes that prediction finds") {
  const Dataset scene = crowded_scene({96, 128}, 12);
  ObjectBatch batch{{read_photo(scene.photos[0])}, {{}}};
  for (const Object& object : scene.photos[0].objects)
    batch.labels[0].push_back({object.box.as<float>(), object.crowd ? Target::crowd : object.label});

  for (const auto& family : std::map<std::string, std::string>{{"atss-mobile", "atss"},
                                                               {"retinanet-mobile", "retinanet"},
                                                               {"fsaf-mobile", "fsaf"},
                                                               {"cascade-rcnn-mobile", "rpn"}}) {
    INFO(family.first);
    DetectorNet net = untrained_detector(family.first);
    const Explanation explained = explain(net, scene, 0, hostile_name);
    const nlohmann::json& numbers = explained.numbers;
    check_stays_text(explained.page, 2);
    const std::size_t start = explained.page.find("json>") + 5;
    CHECK((nlohmann::json::parse(explained.page.substr(start, explained.page.find("</script>") - start)) == numbers));
    CHECK(numbers["objects"][1]["name"] == hostile_name);
    REQUIRE(numbers["own_assigner"] == family.second);

    const std::vector<Detection> found = Detector(net, Cpu{}).candidates(batch.images[0]);
    CHECK(!found.empty());
    CHECK((numbers["after_nms"] == explaining::box_numbers(found, 3000)));
    CHECK(numbers["before_nms"]["total"] > found.size());

    net.parameters.freeze_statistics();
    Pass<Cpu, ObjectBatch> pass(net, batch, PlanStyle::inspectable);
    std::map<int, int> trained, shown;
    for (const auto& target : pass.plan.read(pass.plan.find<math::AnchorTarget>("assignment"))) {
      if (target.positive()) trained[target.anchor] = target.object;
    }
    for (int object = 0; object < 12; ++object) {
      for (const auto& positive : numbers["assigners"][family.second]["positives"][object])
        shown[positive["anchor"]] = object;
    }
    CHECK(!trained.empty());
    CHECK(shown == trained);
    if (family.second == "rpn") continue;

    const explaining::HeadOutputs head = explaining::predict(net, batch.images[0]).head;
    const explaining::FocalWeights weights(head, explaining::teach(net, batch));
    CHECK(weights.positive.terms == std::ssize(trained));
    CHECK(weights.all.focal / static_cast<double>(trained.size()) ==
          doctest::Approx(pass.recorded.read(pass.plan)[0].value).epsilon(1e-4));
    if (family.second != "atss") continue;

    const std::vector<float> thresholds = pass.plan.read(pass.plan.find("assignment.thresholds"));
    std::map<std::string, std::size_t> fates_seen;
    for (int object = 0; object < 12; ++object) {
      CHECK(numbers["objects"][object]["threshold"] == explaining::rounded(thresholds[object]));
      for (const auto& level : numbers["objects"][object]["candidates"]) {
        for (const auto& candidate : level) ++fates_seen[candidate["fate"]];
      }
    }
    CHECK(fates_seen["positive"] == trained.size());
    CHECK((fates_seen["low"] > 0 && fates_seen["taken"] > 0 && fates_seen["outside"] > 0));
    const std::vector<float> centerness = pass.plan.read(pass.plan.find("bbox_head.atss_centerness"));
    CHECK(std::abs(numbers["levels"][4]["centerness"][0].get<float>() - math::sigmoid(centerness.back())) < 1e-4);
  }
}

TEST_CASE("another head's boxes reach FSAF's choice of level as they are") {
  const DetectorNet net = untrained_detector("retinanet-mobile");
  const explaining::HeadOutputs head = explaining::predict(net, noisy_photo({96, 128})).head;
  const explaining::HeadOutputs lent = explaining::as_fsaf(head);
  for (const Index cell : {Index{37}, head.grid.cells.pixels() - 1}) {
    const Index anchor = head.best_of(cell) / 2;
    const Position at = head.grid.cell_of(anchor);
    const Box own = head.coder->decode(head.grid.anchor(at, head.grid.kind_of(anchor)), &head.deltas[4 * anchor]);
    CHECK(math::iou(own, math::EdgeCoder{}.decode(lent.grid.anchor(at), &lent.deltas[4 * cell])) > 0.9999);
  }
}

TEST_CASE("a large photo is explained on its fullest tile, and an empty one with no objects") {
  DetectorNet net = untrained_detector("atss-mobile");
  net.settings.input.tile = 192;
  Dataset scene = crowded_scene({600, 800}, 0);
  CHECK(explain(net, scene, 0).numbers["assigners"]["atss"]["total"] == 0);

  scene.photos[0].objects = {{{10, 10, 50, 50}}, {{740, 540, 780, 580}}, {{700, 500, 740, 540}}};
  const Explanation explained = explain(net, scene, 0);
  CHECK((explained.part.left == 608 && explained.part.top == 408));
  CHECK(explained.numbers["objects"].size() == 2);
  CHECK(explained.numbers["objects"][0]["box"] == nlohmann::json{66, 66, 86, 86});
  CHECK(occurrences(explained.page, "holds 2 of its 3 objects") == 1);
}

TEST_CASE("a page's layers add up to the plan's work") {
  const DetectorNet net = untrained_detector("atss-r18");
  InferenceGraph<Cpu> graph(net.parameters);
  net.detections(Photos(graph, 1, {96, 128}), net.settings.selection);
  const auto layers = explaining::Layers::of(graph);
  CHECK(layers.multiply_adds() == footprint(graph).multiply_adds);
  Index ops = 0;
  for (const auto& layer : layers.fused) ops += std::ssize(layer.ops);
  CHECK(ops == layers.recorded_ops);
  CHECK(comma_separated(layers.fused.at(1).ops) == "backbone.conv1, backbone.bn1, backbone.bn1.relu");
  CHECK(layers.fused.at(1).output == Shape::map(1, {48, 64}, 64));
}

TEST_CASE("a segmenter's page shows the gates of its attention") {
  TreePartNet net = tree_part_small(2);
  net.parameters.initialize(0);
  net.settings.classes = {"leaf", hostile_name};
  net.settings.tile_height = net.settings.tile_width = 64;
  const Image photo = noisy_photo({64, 160});
  Mask truth = Mask::filled(photo.size());
  *truth.pixel(5, 150) = 1;
  const MaskDataset trees{net.settings.classes,
                          {{"", hostile_name, photo.size(), {}, [&] { return Image(photo); }, [&] { return truth; }}}};
  const Explanation explained = explain(net, trees, 0);
  check_stays_text(explained.page, 2);
  CHECK((explained.part.left == 96 && explained.part.right == 160));

  InferenceGraph<Cpu> graph(net.parameters);
  const Photos photos(graph, 1, {64, 64});
  net.classes(photos);
  Runtime runtime(net.parameters, Cpu{}, Mode::inference);
  Plan plan(std::move(graph), runtime, PlanStyle::inspectable);
  write_photos(plan, photos, std::array{crop(photo, explained.part)});
  plan.run();
  CHECK(explained.numbers["gates"].size() == 5);
  for (const auto& module : explained.numbers["gates"]) {
    for (const char* kind : {"channel", "spatial"}) {
      const auto gates = plan.find(text(module["name"].get<std::string>(), '.', kind, "_gates"));
      CHECK(largest_difference(module[kind].get<std::vector<float>>(), plan.read(gates)) <= 1e-4);
    }
  }
}

}  // namespace
}  // namespace pomona::test
