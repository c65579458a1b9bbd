#include <sys/resource.h>

#include "pomona/data/image_file.hpp"
#include "pomona/data/labels/limits.hpp"
#include "support/program.hpp"

namespace pomona {
namespace {

std::string quoted_case(const std::string& name) { return text(' ', Path(POMONA_FIXTURES) / "cases" / name); }

std::string repeated(std::string piece, std::size_t times) {
  const std::size_t length = piece.size() * times;
  piece.reserve(length);
  while (piece.size() < length) piece.append(piece, 0, length - piece.size());
  return piece;
}

double cpu_seconds_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

TEST_CASE_FIXTURE(test::Program, "check counts every split, and says what it dropped") {
  const auto splits = json("check" + quoted_case("25_yolo_roboflow/data.yaml"));
  CHECK(splits["images"] == 2);
  CHECK(splits["objects"] == 3);
  CHECK(splits["classes"][0] == nlohmann::json{{"name", "apple"}, {"objects", 3}});
  CHECK(splits["sets"][1]["split"] == "val");
  CHECK(splits["sets"][1]["negatives"] == 1);
  CHECK(splits["shared"].empty());
  CHECK(json("check --split val" + quoted_case("25_yolo_roboflow"))["objects"] == 0);
  CHECK(json("check" + quoted_case("26_yolo_polygons/data.yaml"))["objects"] == 3);
  CHECK(json("check" + quoted_case("21_coco_sparse_ids.json"))["classes"][1]["objects"] == 0);

  const auto repaired = json("check" + quoted_case("22_coco_bad_boxes.json"));
  CHECK(repaired["warnings"].size() == 2);
  CHECK(repaired["sets"][0]["findings"][0]["places"][0] == "row1.jpg");
  check_refused("check" + quoted_case("17_labelme_gbk.json"), "UTF-8");
}

TEST_CASE_FIXTURE(test::Program, "check counts points before they have a size, and finds shared photos") {
  const auto both = json("check" + quoted_case("02_via1_points.csv") + quoted_case("31_points"));
  CHECK(both["objects"] == 6);
  CHECK(both["classes"].size() == 2);
  CHECK(both["shared"][0]["photos"][0]["identical"] == true);
  CHECK(read("stderr.txt").find("--point-box") != std::string::npos);
}

TEST_CASE_FIXTURE(test::Program, "check draws boxes and masks on the upright photo") {
  json("check --out boxes" + quoted_case("16_labelme_exif6.json"));
  const Image boxes = read_image(path() / "boxes/pictures/1-row1_exif6.jpg");
  REQUIRE(boxes.size() == Extent{480, 640});
  CHECK(boxes.pixel(100, 90)[2] > 150);
  CHECK(boxes.pixel(120, 100)[2] < 60);

  json("check --tile 320 --out tiles" + quoted_case("16_labelme_exif6.json"));
  const Image tile = read_image(path() / "tiles/pictures/1-row1_exif6_x320_y160.jpg");
  REQUIRE(tile.size() == Extent{320, 320});
  CHECK(tile.pixel(220, 170)[2] > 150);

  const auto masks = json("check --masks --out masks" + quoted_case("16_labelme_exif6.json"));
  CHECK(masks["classes"][1]["pixels"] == 4800);
  CHECK(read_image(path() / "masks/pictures/1-row1_exif6.jpg").pixel(120, 100)[2] > 120);
}

TEST_CASE_FIXTURE(test::Program, "labels past any limit are refused within a second and a gigabyte") {
  using namespace labels;
  environment = "ulimit -v 976562 &&";
  const auto refused = [&](const Path& file, const std::string& cause) {
    const double start = cpu_seconds_of_children();
    check_refused(text("check ", file), cause);
    CHECK_MESSAGE(cpu_seconds_of_children() - start < 1, cause);
  };
  resize_file(write("labels", ""), most_label_bytes + 1);
  refused("labels", "limit of 512 MiB");

  for (const std::string opening : {"[", R"({"a":)", "<a>"}) {
    refused(write("labels", repeated(opening, 1'000'000)), "64 levels of nesting");
  }
  for (const std::size_t depth : {65, 50'000})
    refused(write("labels", "names: " + repeated("[", depth) + repeated("]", depth)), "64 levels");
  refused(write("labels", "names: &a [*a]"), "64 levels");
  std::string bomb = "names: &a0 [x]\n";
  for (int i = 1; i < 30; ++i) bomb += text('k', i, ": &a", i, " [", repeated(text("*a", i - 1, ','), 9), "]\n");
  refused(write("labels", bomb), "aliases expanded");
  refused(write("labels", "names:\n" + repeated("- a\n", most_yaml_bytes)), "bytes of YAML");

  refused(write("labels", "[" + repeated(R"({"category_id":1},)", most_objects + 1)), "5000000 objects");
  refused(write("labels", "<annotation>" + repeated("<object/>", most_objects + 1)), "5000000 objects");
  refused(write("labels", "image,x,y\n" + repeated("a,1,1\n", most_objects)), "5000000 lines");
  refused(write("labels", "[" + repeated("0,", most_values)), "100000000 values");
  refused(write("labels", "<annotation>" + repeated("<a/>", most_values / 2)), "50000000 tags");
  refused(write("labels", "image,x,y\n" + repeated(",", most_fields_in_a_line + 1)), "fields in a line");
  write_image(path() / "labels.png", Image::black({2, 2}));
  refused(write("labels", repeated("0 1 1 1 1\n", most_objects + 1)), "5000000 lines");
  refused(write("labels", text(most_class_indices, " 0.5 0.5 1 1\n")), "below 100000");
  refused(write("labels", text("names: {", most_class_indices, ": a}")), "below 100000");
  refused(write("labels", repeated("0 ", most_fields_in_a_line + 1)), "fields in a line");

  write_image(path() / "tall.png", Image::black({1000, 2}));
  write("tall.json", R"({"imagePath": "tall.png", "shapes": [{"label": "a", "shape_type": "polygon", "points": [)" +
                         repeated("[0, 0], [2, 1000], ", 5001) + "[1, 0]]}]}");
  check_refused("check --masks tall.json", "10000000 pixels in an outline");
}

}  // namespace
}  // namespace pomona
