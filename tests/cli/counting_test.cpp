// Tiles, folder counts and exports, and the apple paper's program, as a user runs them.
#include <doctest/doctest.h>

#include "pomona/data/drawn_orchard.hpp"
#include "pomona/store/safetensors.hpp"
#include "support/program.hpp"

namespace pomona::test {
namespace {

TEST_CASE_FIXTURE(Program, "a model trained on tiles counts large photos, by folder, and exports what it found") {
  draw_orchard(path() / "train", 6, {320, 320}, 1);
  draw_orchard(path() / "rows/1", 2, {400, 520}, 2);
  draw_orchard(path() / "rows/2", 1, {300, 260}, 3);
  json(
      "train --model atss-mobile --data train/via.json --point-box 28 --tile 120 --size 96 --steps 250 --batch 4 "
      "--lr 0.003 --out run");
  const auto input =
      nlohmann::json::parse(read_tensors(path() / "run/model.safetensors").metadata["settings"])["input"];
  CHECK(input["tile"] == 120);
  CHECK(input["short_side"] == 96);

  const std::string weights = " --weights run/model.safetensors";
  const std::string eval = "eval --data rows/1/via.json --point-box 28" + weights;
  const auto scored = json(eval);
  CHECK(scored["ap50"] >= 0.8);
  CHECK(std::abs(scored["counted"].get<double>() / scored["objects"].get<double>() - 1) < 0.15);
  CHECK(json(eval + " --tile 0")["ap50"] < 0.2);
  const auto noisy = json(eval + " --corruption gaussian_noise --severity 5");
  CHECK(noisy["ap"] < scored["ap"]);
  CHECK(noisy["corruption"] == "gaussian_noise");
  check_refused(eval + " --severity 2", "--corruption");

  const auto counted = json("detect rows rows/2 --out boxes --export via,labelme" + weights);
  CHECK(counted["images"] == 3);
  CHECK(lines("boxes/folders.csv").at(1) == text("1,2,0,", scored["counted"]));
  json("detect rows --out points --export via,labelme --points" + weights);
  for (const char* labels : {"boxes/via.json", "boxes/labelme", "points/via.json", "points/labelme"}) {
    INFO(labels);
    const auto read_back = json(text("eval --point-box 28 --data ", labels, weights));
    CHECK(read_back["objects"] == counted["count"]);
    CHECK(read_back["ap50"] > (labels[0] == 'b' ? 0.9999 : 0.9));
  }
  check_refused("detect rows --out boxes --export via" + weights, "may hold corrections");
}

TEST_CASE_FIXTURE(Program, "the apple paper's program gives every table, and does no run twice") {
  for (const char* set : {"training", "validation", "L2", "L5"})
    draw_orchard(path() / "data" / set, 2, {128, 128}, static_cast<std::uint64_t>(set[1]));
  const auto reproduce = [&](const char* options) {
    const Path program = Path(POMONA_PROGRAM).replace_filename("apple_detection");
    return std::system(text("cd ", path(), " && CUDA_VISIBLE_DEVICES= ", program,
                            " data --quick --point-box 28 --size 64 --out out >stdout.txt 2>stderr.txt ", options)
                           .c_str());
  };
  REQUIRE(reproduce("--steps 1") == 0);
  const std::string tables = read("out/tables.md");
  for (const char* part : {"| Method | L2 | L5 |", "| HRNet |", "| 37 (160) |", "| 0-9 | 4 |", "| motion_blur |",
                           "| frost (texture: drawn) |", "0.933 | 0.924 | 0.917 |"}) {
    CHECK_MESSAGE(tables.find(part) != std::string::npos, part);
  }
  CHECK(read("out/figure6.svg").find("Cascade R-CNN") != std::string::npos);

  remove_all(path() / "out/fsaf-mobile-box28");
  REQUIRE(reproduce("--steps 1") == 0);
  CHECK(read("out/tables.md") == tables);
  CHECK(read("stderr.txt").find("fsaf-mobile") != std::string::npos);
  CHECK(read("stderr.txt").find("atss-mobile") == std::string::npos);
  CHECK(reproduce("--steps 2") != 0);
}

}  // namespace
}  // namespace pomona::test
