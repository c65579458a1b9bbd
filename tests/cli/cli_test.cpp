// The `pomona` program, run as a user runs it.
#include <doctest/doctest.h>

#include "pomona/data/drawn_orchard.hpp"
#include "pomona/data/drawn_trees.hpp"
#include "pomona/data/resize.hpp"
#include "pomona/store/safetensors.hpp"
#include "support/program.hpp"

namespace pomona::test {
namespace {

struct Orchard : Program {
  Orchard() {
    std::filesystem::rename(draw_orchard(path() / "train", 48, {96, 96}, 1), path() / "train/labels.json");
    std::filesystem::rename(draw_orchard(path() / "test", 12, {96, 96}, 2), path() / "test/labels.json");
  }

  const std::string train = "train --model atss-mobile --data train/labels.json --point-box 28 ";
};

TEST_CASE_FIXTURE(Orchard, "a model trained on points finds and counts apples in unseen photos") {
  const auto trained = json(train + "--val test/labels.json --steps 250 --batch 4 --lr 0.003 --out run");
  CHECK(trained["steps"] == 250);
  CHECK(lines("run/log.csv").size() == 251);
  const auto& curve = trained["validation_curve"];
  REQUIRE(curve.size() >= 4);
  CHECK((curve.back()["step"] == 250 && curve.back()["ap"] > curve.front()["ap"]));
  CHECK(read("run/report.html").find(">ap50</text>") != std::string::npos);

  const std::string weights = " --weights run/model.safetensors";
  const auto scored = json("eval --data test/labels.json --point-box 28 --out scored" + weights);
  CHECK(scored["ap50"] >= 0.7);
  CHECK(scored == trained["val"]);
  CHECK(nlohmann::json::parse(read("scored/detections.json")).size() >= scored["counted"]);

  for (int repeat = 0; repeat < 2; ++repeat) {
    // The second time, the first run's pictures lie among the photos.
    const auto counted = json("detect test --out test/counted" + weights);
    CHECK(counted["images"] == 12);
    CHECK(counted["count"] == scored["counted"]);
    CHECK(nlohmann::json::parse(read("test/counted/detections.json")).size() == counted["count"]);
    CHECK(lines("test/counted/counts.csv").at(0) == "image,count");
    CHECK(find_photos({path() / "test/counted/pictures"}).size() == 12);
  }
  check_refused(train + "--out run", "--overwrite");

  // Larger photos: four views in one, and one view in more detail. No one size suits both.
  const std::vector<Path> photos = find_photos({path() / "test"});
  Image four = Image::black({192, 192});
  int number = 0;
  for (const Path& photo : photos) {
    if (photo.parent_path() != path() / "test") continue;
    const Image image = read_image(photo);
    write_image(path() / "sharp" / photo.filename(), resize(image, {384, 384}));
    for (int y = 0; y < 96; ++y)
      std::copy_n(image.pixel(y, 0), 3 * 96, four.pixel(number / 2 % 2 * 96 + y, number % 2 * 96));
    if (++number % 4 == 0) write_image(path() / "wide" / photo.filename(), four);
  }
  const auto miscount = [&](const char* arguments) {
    return std::abs(json(text("detect --out larger ", arguments, weights))["count"].get<int>() -
                    scored["counted"].get<int>());
  };
  CHECK(miscount("wide") < miscount("wide --size 96"));
  CHECK(miscount("sharp") < miscount("sharp --size 384"));
}

TEST_CASE_FIXTURE(Orchard, "every kind of detector trains, repeats with any number of threads, and is read back") {
  for (const std::string model : {"retinanet", "fsaf", "faster-rcnn", "cascade-rcnn", "libra-rcnn", "hrnet"}) {
    INFO(model);
    const std::string name = " --model " + model + "-mobile ";
    for (const char* threads : {"1", "3"}) {
      environment = text("OMP_NUM_THREADS=", threads);
      json(text("train", name, "--data test/labels.json --point-box 28 --steps 3 --batch 2 --out ", model, threads));
    }
    CHECK((read(model + "1/model.safetensors") == read(model + "3/model.safetensors")));
    json(text("import", name, model, "1/model.safetensors --out imported"));
    CHECK(json(text("detect test --no-pictures --size 96 --out counted --weights imported"))["images"] == 12);
  }
}

TEST_CASE_FIXTURE(Orchard, "a seed gives the same model file with any number of threads") {
  for (const char* threads : {"1", "3"}) {
    environment = text("OMP_NUM_THREADS=", threads);
    json(text(train, "--steps 4 --seed 5 --out threads", threads));
  }
  json(train + "--steps 4 --seed 6 --out other");
  const std::string model = read("threads1/model.safetensors");
  CHECK((model == read("threads3/model.safetensors")));
  CHECK((model != read("other/model.safetensors")));
}

TEST_CASE_FIXTURE(Orchard, "the paper's recipe keeps the statistics and early layers of a pretrained backbone") {
  json(train + "--steps 20 --out first");
  const TensorFile first = read_tensors(path() / "first/model.safetensors");
  TensorFile backbone;
  for (const auto& [name, tensor] : first.tensors) {
    if (name.starts_with("backbone.")) backbone.tensors[name.substr(9)] = tensor;
  }
  write_tensors(path() / "backbone.safetensors", backbone);
  check_refused(train + "--recipe paper --out second", "--pretrained");
  CHECK(json(train + "--recipe paper --pretrained backbone.safetensors --size 64 --steps 30 --out second")["steps"] ==
        30);
  const TensorFile second = read_tensors(path() / "second/model.safetensors");
  const auto kept = [&](const std::string& name) {
    return second.tensors.at("backbone." + name).values == backbone.tensors[name].values;
  };
  CHECK((kept("conv_stem.weight") && kept("blocks.0.0.bn1.bias") && kept("blocks.4.0.bn1.running_var")));
  CHECK((!kept("blocks.1.0.conv_pw.weight") && !kept("blocks.4.0.bn1.bias")));
}

TEST_CASE_FIXTURE(Program, "a bare state dict is imported with mmdetection's settings") {
  TensorFile file = read_tensors(POMONA_FIXTURES "/../../data/apples.safetensors");
  file.metadata.clear();
  write_tensors(path() / "state.safetensors", file);
  check_refused("detect " POMONA_FIXTURES "/cases/row1.jpg --out out --weights state.safetensors",
                "not a pomona model");
  check_refused("import --model atss-r50 state.safetensors --out model", "backbone.conv1.weight is missing");
  check_refused("import --model atss-mobile state.safetensors --out state.safetensors", "overwrite");
  json("import --model atss-mobile --classes pear state.safetensors --out model");
  TensorFile imported = read_tensors(path() / "model");
  const auto settings = nlohmann::json::parse(imported.metadata["settings"]);
  CHECK(settings["classes"][0] == "pear");
  CHECK(settings["input"]["long_side"] == 1333);
  CHECK(settings["selection"]["most_per_photo"] == 100);
  CHECK(imported.tensors["neck.fpn_convs.0.conv.weight"].values == file.tensors["neck.fpn_convs.0.conv.weight"].values);
}

TEST_CASE_FIXTURE(Program, "the bundled model reports an unreadable photo and counts the rest") {
  const std::string photo = read(POMONA_FIXTURES "/cases/empty.jpg");
  write("rows/1/a.jpg", photo);
  write("rows/2/a.jpg", photo);
  write("rows/2/0.jpg", photo.substr(0, photo.size() / 2));
  const Result result = run("detect rows --out out");
  CHECK(result.status == 1);
  CHECK(result.errors.find("0.jpg") != std::string::npos);
  CHECK(lines("out/counts.csv") == std::vector<std::string>{"image,count", "1/a.jpg,0", "2/a.jpg,0"});
  CHECK(lines("out/folders.csv") == std::vector<std::string>{"folder,images,unreadable,count", "1,1,0,0", "2,1,1,0"});
}

TEST_CASE_FIXTURE(Program, "a segmenter learns drawn trees, and its masks score as eval says") {
  draw_trees(path() / "trees", 40, {64, 96}, 1);
  const std::string train = "train --model tree-part-small --data trees --paper-split ";
  const auto trained = json(train + "--steps 150 --lr 0.005 --out run");
  const std::string weights = " --weights run/model.safetensors";
  const auto scored = json("eval --data trees --paper-split" + weights);
  CHECK(scored == trained["val"]);
  CHECK(scored["images"] == 12);
  CHECK(trained["validation_curve"].back()["step"] == 150);
  CHECK(read("run/report.html").find(">miou</text>") != std::string::npos);
  CHECK(json("explain --data trees --paper-split --out page" + weights)["miou"] > 0.3);
  CHECK((scored["iou"][1] > 0.3 && scored["iou"][2] > 0.3));

  CHECK(json("segment trees/images --out guessed" + weights)["images"] == 40);
  CHECK(find_photos({path() / "guessed/pictures"}).size() == 40);
  std::filesystem::copy(path() / "trees/images", path() / "guessed/images");
  CHECK(json("eval --data guessed" + weights)["miou"] == 1);

  check_refused("segment trees/images --out trees" + weights, "would be overwritten");
  check_refused("detect trees/images --out out" + weights, "use `segment`");
  check_refused("eval --data trees", "tree-part model");
  check_refused(train + "--batch 1 --out single", "batch of at least 2");
  const Path mask = find_photos({path() / "trees/masks"}).back();
  write_mask(mask, Mask::filled({64, 96}, 7));
  check_refused("eval --data trees" + weights, mask.filename());
  write_mask(mask, Mask::filled({64, 95}));
  check_refused(train + "--out wrong", mask.filename());
}

TEST_CASE_FIXTURE(Program, "bench gives time, memory and launches") {
  const auto timed = json("bench infer --model atss-r18 --batch 2 --size 64x96 --repeats 2");
  CHECK(timed["median_ms"] > 0);
  CHECK(timed["width"] == 96);
  const auto planned = json("bench infer --model atss-r50 --plan");
  CHECK(!planned.contains("median_ms"));
  CHECK(planned["gflop"].get<double>() / 2 == doctest::Approx(125.4).epsilon(1e-3));
  CHECK(json("bench train --model atss-r50 --plan")["peak_mib"] > planned["peak_mib"]);
}

TEST_CASE_FIXTURE(Orchard, "bad input gets one line that names the cause") {
  const std::string labels = read("train/labels.json");
  write("train/cut.json", labels.substr(0, labels.size() / 2));
  write("cut.safetensors", read(POMONA_FIXTURES "/../../data/apples.safetensors").substr(0, 100'000));
  check_refused("eval --data absent.json", "absent.json");
  check_refused("eval --data train/cut.json", "cut.json");
  check_refused("eval --data train/labels.json", "--point-box");
  check_refused("eval --data train/labels.json --point-box 28 --weights cut.safetensors", "cut off");
  check_refused("detect test --out out --weights train/labels.json", "not a safetensors file");
  check_refused("detect absent.jpg --out out", "absent.jpg");
  check_refused("detect train/labels.json --out out", "labels.json");
  check_refused("detect " POMONA_FIXTURES "/cases/row1_truncated.jpg --out out", "row1_truncated.jpg");
  check_refused("detect test --out train/labels.json/out", "cannot make this folder");
  check_refused("train --model yolo --data train/labels.json --out out", "atss-r50");
  check_refused(train + "--out out --batch 0", "--batch");
  check_refused(train + "--out out --lr 1e30 --steps 20", "diverged");
  CHECK(!exists(path() / "out/model.safetensors"));
}

}  // namespace
}  // namespace pomona::test
