#include "pomona/data/load_dataset.hpp"

#include <doctest/doctest.h>

#include "data/label_cases.hpp"
#include "pomona/core/random.hpp"
#include "pomona/data/read_photo.hpp"
#include "pomona/eval/average_precision.hpp"

namespace pomona {
namespace {

using namespace test;

/// Each of `shapes` is the inside of an annotation.
std::string coco(const Names& shapes, const std::string& images = R"({"id": 1, "file_name": "row1.jpg"})",
                 const std::string& categories = R"({"id": 1, "name": "apple"})") {
  Names annotations;
  for (const std::string& shape : shapes) annotations.push_back(R"({"image_id": 1, "category_id": 1, )" + shape + "}");
  return text(R"({"images": [)", images, R"(], "categories": [)", categories, R"(], "annotations": [)",
              comma_separated(annotations), "]}");
}

/// Points along a row, one for each of `attributes`.
std::string via_record(const std::string& photo, const Names& attributes) {
  Names regions;
  for (const std::string& own : attributes) {
    regions.push_back(text('"', regions.size(), R"(": {"shape_attributes": {"name": "point", "cy": 100, "cx": )",
                           10 + 30 * regions.size(), R"(}, "region_attributes": {)", own, "}}"));
  }
  return text('"', photo, R"(-1": {"filename": ")", photo, R"(", "regions": {)", comma_separated(regions), "}}");
}

std::string via(const Names& attributes, const std::string& photo = "row1.jpg") {
  return "{" + via_record(photo, attributes) + "}";
}

TEST_CASE("label files from every program give the three apples") {
  struct Case {
    std::string name;
    Names classes;
    Names warnings;
  };
  const Case cases[] = {
      {"01_via1_regions_object.json", {"fruit"}},
      {"02_via1_points.csv", {"fruit"}},
      {"03_via2_project.json", {"apple"}},
      {"05_via2_file_url.csv", {"apple"}},
      {"06_via2_polyline.json", {"apple"}, {"lines left out, as they are not objects to count: 1 (row1.jpg)"}},
      {"07_via_coco_old.json", {"apple"}},
      {"08_via_coco_points.json", {"apple"}},
      {"09_labelme_corner_order.json", {"apple"}},
      {"10_labelme_circle_point.json", {"apple"}},
      {"11_labelme_windows_path.json", {"apple"}},
      {"12_labelme_image_data.json", {"apple"}},
      {"13_labelme_old.json", {"apple"}},
      {"15_labelme_mask_linestrip.json", {"apple"}, {"lines left out, as they are not objects to count: 1"}},
      {"16_labelme_exif6.json", {"apple"}},
      {"18_coco_roboflow.json", {"apple"}},
      {"19_coco_label_studio.json", {"apple"}},
      {"20_coco_cvat_rle.json", {"apple"}, {"iscrowd 1: 3"}},
      {"21_coco_sparse_ids.json", {"apple", "pear"}},
      {"22_coco_bad_boxes.json", {"apple"}, {"no area: 1", "outside the photo: 1"}},
      {"23_coco_exif6_stored_frame.json", {"apple"}, {"turned upright"}},
      {"25_yolo_roboflow/data.yaml", {"apple"}},
      {"26_yolo_polygons/data.yaml", {"apple"}, {"lead nowhere here", "same photos as train"}},
      {"28_yolo_decimal_comma/data.yaml", {"apple"}},
      {"29_voc_size_zero.xml", {"apple"}},
      {"30_voc_floats.xml", {"apple"}, {"no area: 1"}},
      {"31_points", {"apples"}},
      {"31_points/row1-apples.txt", {"apples"}},
      {"32_via2_image_kinds.json", {"fruit"}},
  };
  for (const Case& expected : cases) {
    CAPTURE(expected.name);
    const Dataset dataset = load_case(expected.name);
    check_the_three(dataset.photos.at(0));
    for (const Object& object : dataset.photos[0].objects) CHECK(object.label == 0);
    CHECK(read_photo(dataset.photos[0]).pixel(120, 100)[1] < 60);
    CHECK(dataset.classes == expected.classes);
    CHECK(dataset.warnings.size() == expected.warnings.size());
    for (const std::string& words : expected.warnings) CHECK(warns(dataset, words));
  }
}

TEST_CASE("every kind of photo can be labelled") {
  const Dataset dataset = load_case("32_via2_image_kinds.json");
  CHECK(dataset.photos.size() == 7);
  for (const Photo& photo : dataset.photos) check_the_three(photo);
}

TEST_CASE("VIA's shapes mix within a photo") {
  const std::vector<Object> objects = load_case("04_via2_mixed_shapes.json").photos.at(0).objects;
  REQUIRE(objects.size() == 3);
  CHECK(objects[0].box == Corners{80, 100, 120, 140});
  CHECK(objects[1].box == Corners{300, 220, 340, 260});
  CHECK(math::iou(objects[2].box, {485, 380, 515, 420}) > 0.9999);
}

TEST_CASE("points need a size, and their boxes are clipped without a warning") {
  for (const std::string name : {"02_via1_points.csv", "04_via2_mixed_shapes.json", "08_via_coco_points.json",
                                 "10_labelme_circle_point.json", "31_points"}) {
    CHECK_THROWS_WITH_AS(load_dataset(label_case(name)), Contains("--point-box"), Error);
  }
  CHECK_THROWS_WITH_AS(Workspace().load(via({""}), {.point_box = -1}), Contains("--point-box"), Error);
  const Dataset dataset = Workspace().load(via({""}));
  CHECK(dataset.photos.at(0).objects.at(0).box == Corners{0, 80, 30, 120});
  CHECK(dataset.photos[0].objects[0].area == 1200);
  CHECK(dataset.photos[0].objects[0].square == Box{-10, 80, 30, 120});
  CHECK(dataset.warnings.empty());
}

TEST_CASE("COCO's ids, stated areas and empty photos are kept") {
  const Dataset dataset = load_case("21_coco_sparse_ids.json");
  CHECK(dataset.class_ids == std::vector<Id>{5'000'000'007, 3});
  CHECK(dataset.photo_id(0) == Id(6'000'000'001));
  CHECK(dataset.photos.at(1).objects.empty());
  CHECK(dataset.photos[0].objects.at(0).area == 1600);
  CHECK(load_case("20_coco_cvat_rle.json").photos.at(0).objects.at(0).area == 1248);
}

TEST_CASE("labels scored against themselves have an AP of 1") {
  CHECK(load_case("24_coco_dense.json").photos.at(0).objects.size() == 320);
  for (const std::string name : {"19_coco_label_studio.json", "24_coco_dense.json"}) {
    const Dataset dataset = load_case(name);
    std::vector<Detection> found;
    for (const Object& object : dataset.photos.at(0).objects)
      found.push_back({object.box.as<float>(), 1, object.label});
    CHECK(score_detections(dataset, {found}).ap == 1.0);
  }
}

TEST_CASE("without a bbox, the box comes from the polygons or the mask") {
  const auto box = [](const std::string& segmentation) {
    return Workspace().load(coco({R"("segmentation": )" + segmentation})).photos.at(0).objects.at(0).box;
  };
  CHECK(box("[1, 2, 9, 2, 5, 8]") == Corners{1, 2, 9, 8});
  CHECK(box("[[1, 2, 9, 2, 5, 8], [20, 20, 30, 20, 30, 40]]") == Corners{1, 2, 30, 40});
  CHECK(box(R"({"size": [480, 640], "counts": [970, 5, 473, 10, 305742]})") == Corners{2, 8, 4, 18});
  CHECK(box(R"({"size": [480, 640], "counts": [470, 20, 306710]})") == Corners{0, 0, 2, 480});
  CHECK(box(R"({"size": [480, 640], "counts": "Zn05i>50HjdY9"})") == Corners{2, 8, 5, 18});
  CHECK_THROWS_WITH_AS(box(R"({"size": [480, 640], "counts": "a b"})"), Contains("run lengths"), Error);
}

TEST_CASE("boxes are repaired, and each kind of repair makes one warning") {
  const Dataset dataset =
      Workspace().load(coco({R"("bbox": [50, 60, -10, -20])", R"("bbox": [40, 40, 10, 20])",
                             R"("bbox": [40, 40, 10, 20])", R"("bbox": [630, -5, 40, 15])",
                             R"("bbox": [0, 0, 99, 99], "iscrowd": true)", R"("segmentation": [1, 2, 3, 4])"}));
  const std::vector<Object>& objects = dataset.photos.at(0).objects;
  REQUIRE(objects.size() == 3);
  CHECK(objects[0].box == Corners{40, 40, 50, 60});
  CHECK(objects[1].box == Corners{630, 0, 640, 10});
  CHECK(objects[2].crowd);
  CHECK(dataset.warnings.size() == 3);
  CHECK(warns(dataset, "labels.json: repeated objects dropped: 2 (row1.jpg)"));
  CHECK(warns(dataset, "clipped to the photo: 1"));
  CHECK(warns(dataset, "no area: 1"));
}

TEST_CASE("Roboflow's parent category goes even when it shares its child's name") {
  const std::string categories = R"({"id": 0, "name": "apple"}, {"id": 1, "name": "apple", "supercategory": "apple"})";
  const std::string file = coco({R"("bbox": [1, 1, 5, 5])"}, R"({"id": 1, "file_name": "row1.jpg"})", categories);
  CHECK(Workspace().load(file).class_ids == std::vector<Id>{1});
}

TEST_CASE("a COCO file that contradicts itself or its photos is refused") {
  const Workspace folder;
  const std::string box = R"("bbox": [1, 1, 5, 5])";
  const std::string photo = R"({"id": 1, "file_name": "row1.jpg"})";
  const auto refused = [&](const std::string& file, const char* words) {
    CHECK_THROWS_WITH_AS(folder.load(file), Contains(words), Error);
  };
  refused(coco({box}, photo, R"({"id": 2, "name": "a"})"),
          "labels.json: annotations[0]: category_id 1 is not declared");
  refused(coco({box}, R"({"id": 2, "file_name": "row1.jpg"})"), "image_id 1 is not declared");
  refused(coco({box}, photo + R"(, {"id": "1", "file_name": "b.jpg"})"), "id 1 is given to both row1.jpg and b.jpg");
  refused(coco({box}, photo, R"({"id": 1, "name": "a"}, {"id": 1, "name": "b"})"), "id 1 is given to both a and b");
  refused(coco({box, R"("bbox": [1, 1, 5])"}), "annotations[1]: 'bbox' must be 4 numbers");
  refused(coco({R"("bbox": [1, 1, 5, "nan"])"}), R"('bbox' must be a number, not "nan")");
  refused(coco({R"("area": 4)"}), "there is no bbox");
  refused(coco({}, ""), "lists no photos");
  refused(coco({}, R"({"id": 1, "file_name": "row1.jpg", "width": 480, "height": 640})"),
          "row1.jpg is 640x480 but was labelled at 480x640");
}

TEST_CASE("VIA's class comes from its one attribute, or from the one asked for") {
  const Workspace folder;
  const Dataset named = folder.load(via({R"("kind": "pear", "note": "")", R"("kind": " apple ")"}));
  CHECK(named.classes == Names{"apple", "pear"});
  CHECK(named.photos.at(0).objects.at(0).label == 1);

  const std::string two = via({R"("kind": "pear", "size": "big")", R"("kind": "apple", "size": "big")"});
  CHECK_THROWS_WITH_AS(folder.load(two), Contains("--class-attribute: kind (apple, pear), size (big)"), Error);
  CHECK(folder.load(two, {40, "size"}).classes == Names{"big"});
  CHECK_THROWS_WITH_AS(folder.load(two, {40, "colour"}), Contains("no region has the attribute 'colour'"), Error);

  CHECK(warns(folder.load(via({R"("kind": "pear")", ""})), "objects with no 'kind', read as pear: 1"));
  CHECK_THROWS_WITH_AS(folder.load(via({R"("kind": "pear")", "", R"("kind": "fig")"})), Contains("no 'kind'"), Error);
}

TEST_CASE("VIA's photos and regions stay in the file's order, and mostly empty photos are suspect") {
  const Workspace folder;
  std::string records = via_record("row1.jpg", Names(12));
  for (const std::string name : {"e.jpg", "d.jpg", "c.jpg", "b.jpg"}) {
    folder.add_photo(name);
    records += ", " + via_record(name, {});
  }
  for (const std::string& file : {"{" + records + "}", R"({"_via_img_metadata": {)" + records + "}}"}) {
    const Dataset dataset = folder.load(file);
    CHECK(dataset.photos.at(0).name == "row1.jpg");
    CHECK(dataset.photo_id(0) == Id(1));
    CHECK(std::ranges::is_sorted(dataset.photos[0].objects, {}, [](const Object& object) { return object.box.x2; }));
    CHECK(warns(dataset, "no objects: 4 (e.jpg, d.jpg, c.jpg, ...)"));
  }
}

TEST_CASE("labels of no stated size are upright unless the caller says otherwise") {
  const Workspace folder;
  folder.add_photo("turned.jpg", "row1_exif6.jpg");
  const Dataset assumed = folder.load(via({""}, "turned.jpg"), {.point_box = 10});
  CHECK(assumed.photos.at(0).objects.at(0).box == Corners{5, 95, 15, 105});
  CHECK(warns(assumed, "assumed to be upright: 1 (turned.jpg)"));
  const Dataset turned = folder.load(via({""}, "turned.jpg"), {.point_box = 10, .stored_frame = true});
  CHECK(turned.photos.at(0).objects.at(0).box == Corners{535, 5, 545, 15});
}

TEST_CASE("photos are found by their path, then by their last component") {
  const Workspace folder;
  for (const char* name : {"rows/row1.jpg", "images/only.jpg", "images/row1.jpg"}) folder.add_photo(name);
  const auto path = [&](const std::string& name) { return folder.load(via({""}, name)).photos.at(0).path; };
  CHECK(path(R"(rows\\row1.jpg)") == folder / "rows/row1.jpg");
  CHECK(path(R"(file://D:\\old\\only.jpg)") == folder / "images/only.jpg");
  for (const std::string name : {"ONLY.JPG", "only", "/data/upload/1/0a1b2c3d-only.jpg"}) {
    CHECK(path(name) == folder / "images/only.jpg");
  }
  folder.add_photo("val2017/far.jpg");
  const std::string far = coco({}, R"({"id": 1, "file_name": "far.jpg"})");
  CHECK(load_dataset(folder.write("annotations/instances_val2017.json", far)).photos.size() == 1);
  CHECK(load_dataset(folder.write("annotations/a.json", via({}, "only.jpg"))).photos.at(0).size == Extent{480, 640});
  CHECK_THROWS_WITH_AS(path("old/row1.jpg"), Contains("old/row1.jpg could be"), Error);
  CHECK_THROWS_WITH_AS(path("absent.jpg"), Contains("labels.json: cannot find the photo absent.jpg"), Error);
  CHECK_THROWS_WITH_AS(folder.load("{" + via_record("a/only.jpg", {}) + ", " + via_record("b/only.jpg", {}) + "}"),
                       Contains("a/only.jpg and b/only.jpg both lead to"), Error);
}

TEST_CASE("a file saved again on Windows reads the same") {
  std::string bytes = "\xef\xbb\xbf";
  for (const char letter : bytes_of_case("03_via2_project.json")) bytes += letter == '\n' ? "\r\n" : text(letter);
  check_the_three(Workspace().load(bytes).photos.at(0));
}

TEST_CASE("a missing, empty, cut-off or foreign file gets one line that names it") {
  const Workspace folder;
  CHECK_THROWS_WITH_AS(load_case("absent.json"), Contains("absent.json: No such file"), Error);
  CHECK_THROWS_WITH_AS(load_dataset(folder.path()), Contains("there are no labels in this folder"), Error);
  CHECK_THROWS_WITH_AS(folder.load(" \n"), Contains("labels.json: the file is empty"), Error);
  CHECK_THROWS_WITH_AS(folder.load(coco({}).substr(0, 30)), Contains("labels.json: the file is cut off"), Error);
  CHECK_THROWS_WITH_AS(folder.load("{\n \"a\": ?}"), Contains("line 2, column 7"), Error);
  CHECK_THROWS_WITH_AS(folder.load("[1e999]"), Contains("too large"), Error);
  CHECK_THROWS_WITH_AS(folder.load("[]"), Contains("no known label format"), Error);
  CHECK_THROWS_WITH_AS(folder.load(R"({"project": {}, "file": {}, "metadata": {}})"), Contains("VIA 3"), Error);
  CHECK_THROWS_WITH_AS(load_case("17_labelme_gbk.json"), Contains("UTF-8"), Error);
  CHECK_THROWS_WITH_AS(load_case("33_via2_truncated_image.json"), Contains("row1_truncated.jpg"), Error);
  CHECK_THROWS_WITH_AS(load_case("row1.jpg"), Contains("labels are read from COCO"), Error);
  CHECK_THROWS_WITH_AS(folder.load("{" + via_record("row1.jpg", {""}) + ", " + via_record("row1.jpg", {}) + "}"),
                       Contains("appears twice"), Error);
}

TEST_CASE("whatever replaces a value, loading gives sound boxes or one line of error") {
  const Workspace folder;
  const auto strangers = labels::Json::parse(R"([null, true, -1, 0.5, 1e308, "", "x\ny", [], [[]], {}, {"a": 1}])");
  Random random(1);
  for (const std::string name : {"01_via1_regions_object.json", "03_via2_project.json", "08_via_coco_points.json"}) {
    for (int round = 0; round < 150; ++round) {
      labels::Json root = labels::Json::parse(bytes_of_case(name));
      labels::Json* value = &root;
      while (value->is_structured() && !value->empty() && random.chance(0.85)) {
        value = &*std::next(value->begin(), random.below(static_cast<int>(value->size())));
      }
      *value = strangers[random.below(static_cast<int>(strangers.size()))];
      try {
        const Dataset dataset = folder.load(root.dump());
        for (const Object& object : dataset.photos.at(0).objects) {
          CHECK((object.box.area() > 0 && object.box == math::clip(object.box, 640.0, 480.0)));
          CHECK(object.label < std::ssize(dataset.classes));
        }
      } catch (const Error& error) {
        CHECK(std::string_view(error.what()).find('\n') == std::string_view::npos);
      }
    }
  }
}

}  // namespace
}  // namespace pomona
