// Tables, LabelMe, YOLO, VOC and folders. load_dataset_test.cpp has COCO, VIA's JSON and the rules for every format.
#include "data/label_cases.hpp"
#include "pomona/core/random.hpp"
#include "pomona/data/shared_photos.hpp"

namespace pomona {
namespace {

using namespace test;

constexpr const char* one_yolo_box = "0 0.5 0.5 0.25 0.25\n";

std::string labelme_shape(const std::string& label, const std::string& points, const std::string& group = "null") {
  return text(R"({"shape_type": "rectangle", "label": ")", label, R"(", "points": )", points, R"(, "group_id": )",
              group, "}");
}

std::string labelme_file(const std::string& photo, const Names& shapes) {
  return text(R"({"imagePath": ")", photo, R"(", "shapes": [)", comma_separated(shapes), "]}");
}

std::string voc_file(const std::string& photo, const std::string& object = "<name>apple</name>") {
  return text("<annotation><filename>", photo, "</filename><object>", object,
              "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30,5</xmax><ymax> 4e1 </ymax></bndbox></object></annotation>");
}

void check_refused(const Path& path, const char* words, const LoadOptions& options = {.point_box = 40}) {
  CHECK_THROWS_WITH_AS(load_dataset(path, options), Contains(words), Error);
}

TEST_CASE("VIA's CSV has a row for an empty photo, and leaves a comma in a name unquoted") {
  const Dataset dataset = load_case("02_via1_points.csv");
  REQUIRE(dataset.photos.size() == 2);
  CHECK(dataset.photos[1].objects.empty());

  const Workspace folder;
  folder.add_photo("row 1, east.jpg");
  std::string table = bytes_of_case("02_via1_points.csv");
  table.replace(table.find("empty"), 5, "row 1, east");
  CHECK(folder.load(table).photos.at(1).name == "row 1, east.jpg");
  check_refused(folder.write("cut.csv", table.substr(0, table.find("cy"))), "line 2: a quote is never closed");
}

TEST_CASE("a point table reads the same however a spreadsheet saves it") {
  const Workspace folder;
  for (const std::string table : {
           "image,x,y\nrow1.jpg,100,120\nrow1.jpg,320,240\nrow1.jpg,500,400",
           "\xef\xbb\xbfsep=;\r\nRow "
           "1;;\r\n\r\nY;X;Image\r\n120,0;100,00;row1.jpg\r\n;;\r\n240;320;row1.jpg\r\n4e2;500;row1.jpg\r\n",
           "\tIMAGE\tx (px)\ty (px)\r0\trow1.jpg\t100\t120\r1\trow1.jpg\t320\t240\r2\trow1.jpg\t500\t400\r",
           "image, x, y, note\nrow1.jpg, \"100,0\", 120, \"a,\nb\"\nimage, x, y, note\nrow1.jpg, 320, 240\nrow1.jpg, "
           "500, 400",
       }) {
    CAPTURE(table);
    const Dataset dataset = folder.load(table);
    check_the_three(dataset.photos.at(0));
    CHECK(dataset.classes == Names{"fruit"});
  }
  folder.add_photo("none.jpg");
  const Dataset named = folder.load("image,x,y,class\nrow1.jpg,9,9,pear\nnone.jpg,,,\nrow1.jpg,50,9,apple\n");
  CHECK(named.classes == Names{"apple", "pear"});
  CHECK(named.photos.at(0).objects.at(0).label == 1);
  CHECK(named.photos.at(1).objects.empty());
  CHECK(
      warns(folder.load("image,x,y,class\nrow1.jpg,9,9,fig\nrow1.jpg,50,9,Fig."), "punctuation differ: 2 (Fig., fig)"));
}

TEST_CASE("a point table's other cells say what 1,234 means, or else it is refused") {
  const Workspace folder;
  write_image(folder / "wide.png", Image::black({20, 1300}));
  const auto first_x = [&](const std::string& x, const std::string& other) {
    const std::string table = text("image;x;y\nwide.png;", x, ";9\nwide.png;", other, ";9");
    return folder.load(table, {.point_box = 1}).photos.at(0).objects.at(0).box.centre_x();
  };
  CHECK(first_x("1,250", "7,5") == 1.25);
  CHECK(first_x("1,250", "7.5") == 1250);
  CHECK(first_x("1.250", "7,5") == 1250);
  CHECK(first_x("1.250,5", "7") == 1250.5);
  CHECK(first_x("125,250", "7") == 125.25);
  CHECK_THROWS_WITH_AS(first_x("1,250", "7"), Contains("line 2: '1,250' could have a decimal mark"), Error);
  CHECK_THROWS_WITH_AS(first_x("1.2,5", "7"), Contains("not a number"), Error);
}

TEST_CASE("a point table that could be misread is refused") {
  const Workspace folder;
  const auto refused = [&](const std::string& table, const char* words) {
    check_refused(folder.write("a.csv", table), words);
  };
  refused("image,x,y\nrow1.jpg,100,5,120,5", "a.csv: line 2: there are more cells than columns");
  refused("image,x,y\nrow1.jpg,100,", "not a number");
  refused("image,x,y\nrow1.jpg,1,1\n,2,2", "line 3: the row names no image");
  refused("image,x,y,x\n", "two columns are called x");
  refused("image,x,y,w,h\n", "a box's corner");
  refused(
      "image,x,y,class\nrow1.jpg,1,1,p\xe8"
      "che",
      "line 2 is in another encoding; save the file as UTF-8");
  refused(std::string("\xff\xfei\0m\0", 6), "UTF-8");
}

TEST_CASE("lists of points take their photo and class from their name") {
  const Workspace folder;
  folder.add_photo("row1-2.jpg");
  folder.add_photo("skipped.jpg");
  folder.write("row1-pears.txt", "X\tY\r\n\"10,5\"\t20,5\r\n");
  folder.write("row1-figs.txt", "30, 40");
  folder.write("row1-2-pears.txt", "");
  const Dataset dataset = load_dataset(folder.path(), {.point_box = 2});
  CHECK(dataset.classes == Names{"figs", "pears"});
  REQUIRE(dataset.photos.size() == 2);
  CHECK(dataset.photos[0].objects.at(1).box == Corners{9.5, 19.5, 11.5, 21.5});
  CHECK(dataset.photos[1].objects.empty());
  CHECK(warns(dataset, "have no labels: 1 (skipped.jpg)"));
  check_refused(folder.write("row1-figs.txt", "#DIV/0!\t1\n2\t2"), "line 1: '#DIV/0!' is not a number");
  check_refused(folder.write("row1-3-pears.txt", "1 1"), "no photo beside this list");
}

TEST_CASE("LabelMe's groups are one object, and its ignored areas hold for every class") {
  const Photo grouped = load_case("14_labelme_group_ignore.json").photos.at(0);
  check_the_three(grouped, 1);
  CHECK(grouped.objects[3].crowd);
  CHECK(grouped.objects[3].box == Corners{560, 0, 640, 40});

  const std::string small = "[[0, 0], [9, 9]]", large = "[[0, 0], [99, 99]]";
  const Dataset dataset = Workspace().load(
      labelme_file("row1.jpg", {labelme_shape("pear", small, "1"), labelme_shape("apple", large, "1"),
                                labelme_shape("__ignore__", large), labelme_shape("_background_", small)}));
  CHECK(dataset.classes == Names{"apple", "pear"});
  const std::vector<Object>& objects = dataset.photos.at(0).objects;
  REQUIRE(objects.size() == 4);
  CHECK(objects[0].box == Corners{0, 0, 9, 9});
  CHECK((objects[2].crowd && objects[2].label == 0 && objects[3].crowd && objects[3].label == 1));
}

TEST_CASE("VOC's parts, comments, entities and padding add no object or class") {
  const Workspace folder;
  const std::string part = "<part><name>stalk</name><bndbox><xmin>5</xmin></bndbox></part><!-- <object> -->";
  const Dataset dataset = folder.load(voc_file("row1.jpg", part + "<name>\n R&amp;<!-- x -->D </name>"));
  CHECK(dataset.classes == Names{"R&D"});
  REQUIRE(dataset.photos.at(0).objects.size() == 1);
  CHECK(dataset.photos[0].objects[0].box == Corners{1, 2, 30.5, 40});
  CHECK(folder.load(voc_file("row1", "<name>a</name><difficult>1</difficult>")).photos.at(0).objects.at(0).crowd);
  check_refused(folder.write("a.xml", voc_file("row1", "")), "a.xml: object 1: it has no name");
  check_refused(folder.write("a.xml", "<annotation>\n<size>"), "not XML at line 2");
  check_refused(folder.write("a.xml", "<annotations/>"), "no known label format");
}

TEST_CASE("a folder of files for each photo is one dataset, whose classes match by name") {
  const Workspace folder;
  for (const char* name : {"JPEGImages/a.jpg", "JPEGImages/b.jpg"}) folder.add_photo(name);
  folder.write("Annotations/a.xml", voc_file("a.jpg", "<name>pear</name>"));
  folder.write("Annotations/b.xml", voc_file("renamed.jpg"));
  folder.write("ImageSets/Main/apple_train.txt", "000001 -1");
  folder.write("notes.json", R"({"categories": []})");
  const Dataset dataset = load_dataset(folder.path());
  CHECK(dataset.classes == Names{"apple", "pear"});
  CHECK(dataset.photos.at(0).name == "JPEGImages/a.jpg");
  CHECK(dataset.photos[0].objects.at(0).label == 1);
  CHECK(dataset.photos.at(1).objects.at(0).label == 0);
  for (const char* words :
       {"of their own name: 1 (b.xml)", "2 (apple_train.txt, notes.json)", "no labels: 1 (row1.jpg)"}) {
    CHECK(warns(dataset, words));
  }
  folder.write("Annotations/c.xml", voc_file("a.jpg"));
  check_refused(folder.path(), "both label");
  folder.write("A.json", labelme_file("row1.jpg", {}));
  check_refused(folder.path(), "several formats");
}

TEST_CASE("a folder's splits are never mixed") {
  const Workspace folder;
  for (const std::string part : {"train/row1", "train/row2", "Valid"}) {
    folder.add_photo(part + "/a.jpg");
    folder.write(part + "/points.csv", "image,x,y\na.jpg,9,9");
  }
  CHECK(splits_of(folder.path()) == Names{"train", "val"});
  CHECK(load_dataset(folder.path(), {.point_box = 4}).photos.at(1).name == "train/row2/a.jpg");
  CHECK(load_dataset(folder.path(), {.point_box = 4, .split = "val"}).photos.size() == 1);
  check_refused(folder.path(), "there is no test split; the splits are train, val", {.split = "test"});
  check_refused(folder / "Valid/points.csv", "no splits", {.split = "val"});
  std::filesystem::rename(folder / "train/row2/points.csv", folder / "train/row2/test_points.csv");
  check_refused(folder / "train", "different splits");
}

TEST_CASE("linked folders are searched once") {
  const Workspace folder, elsewhere;
  std::filesystem::create_directory_symlink(elsewhere.path(), folder / "linked");
  std::filesystem::create_directory_symlink(folder.path(), elsewhere / "back");
  CHECK(files_under(folder.path()) == std::vector{folder / "linked/row1.jpg", folder / "row1.jpg"});
}

TEST_CASE("YOLO's splits are loaded one at a time, and an absent one matters only when it is used") {
  const Path roboflow = label_case("25_yolo_roboflow/data.yaml");
  CHECK(splits_of(roboflow) == Names{"train", "val"});
  const Dataset validation = load_dataset(roboflow, {.split = "val"});
  REQUIRE(validation.photos.size() == 1);
  CHECK(validation.photos[0].objects.empty());
  check_refused(roboflow, "cannot find ../test/images", {.split = "test"});
  CHECK(splits_of(label_case("26_yolo_polygons")) == Names{"train"});
  for (const std::string part : {"", "/train", "/train/images", "/train/labels", "/train/labels/row1.txt"}) {
    const Dataset dataset = load_case("25_yolo_roboflow" + part);
    check_the_three(dataset.photos.at(0));
    CHECK(dataset.classes == Names{"apple"});
    CHECK(dataset.warnings.empty());
  }
  const Photo overhang = load_case("27_yolo_overhang/data.yaml").photos.at(0);
  check_the_three(overhang, 1);
  CHECK(is_near(overhang.objects[3].box, {628, 40, 640, 80}));
}

TEST_CASE("a YOLO line is read in any spelling, or refused with its cause") {
  const Workspace folder;
  const Path config = folder.write("data.yaml", "train: .\rnames:\r  - apple\r");
  for (const char* line : {"0.0\t.5\t5e-1\t0.25\t0.25", "\n0 0.5 0.5 0.25 0.25 0.9\r\n\r\n", "0,0.5,0.5,0.25,0.25",
                           "0, 0.5, 0.5, 0.25, 0.25", "0;0,5;0,5;0,25;0,25", "0 0.375 0.375 0.625 0.375 0.5 0.625"}) {
    folder.write("row1.txt", line);
    CHECK(load_dataset(config).photos.at(0).objects.at(0).box == Corners{240, 180, 400, 300});
  }
  const std::pair<const char*, const char*> refusals[] = {
      {"0,0,5,0,5,0,25,0,25", "comma"}, {"0, 0,5, 0,5, 0,25, 0,25", "comma"},
      {"0 0.5 0,5 0.25 0.25", "comma"}, {"0 320 240 40 40", "normalized"},
      {"1 0.5 0.5 0.1 0.1", "no name"}, {"0.5 0.5 0.5 0.1 0.1", "whole number"},
      {"apple 0.5 0.5 1 1", "'apple'"}, {"\n0 0.5 0.5 0.1", "row1.txt: line 2: there are 4 numbers"}};
  for (const auto& [line, words] : refusals) {
    folder.write("row1.txt", line);
    check_refused(config, words);
  }
  std::filesystem::rename(folder / "row1.txt", folder / "other.txt");
  check_refused(config, "no photo has a label file");
}

TEST_CASE("a YOLO split may be folders or a list of photos, and may have moved") {
  const Workspace folder;
  for (const std::string name : {"a/x.1", "b/y"}) {
    folder.add_photo("images/" + name + ".jpg");
    folder.write("labels/" + name + ".txt", one_yolo_box);
  }
  folder.write("labels/a/orphan.txt", one_yolo_box);
  folder.write("list.txt", "./images/a/x.1.jpg\r\nD:\\data\\images\\b\\y.jpg\r\n");
  const auto load = [&](const std::string& yaml) { return load_dataset(folder.write("data.yaml", yaml)); };
  for (const std::string train : {"[images/a, images/b/]", "list.txt", "[/content/images/a, images]"}) {
    const Dataset dataset = load("names: {2: fig, 0: apple}\ntrain: " + train);
    REQUIRE(dataset.photos.size() == 2);
    CHECK(dataset.photos[0].name == "images/a/x.1.jpg");
    CHECK(dataset.photos[1].objects.size() == 1);
    CHECK(dataset.classes == Names{"apple", "1", "fig"});
    CHECK(warns(dataset, "(orphan.txt") == (train != "list.txt"));
  }
  CHECK(load("path: images\ntrain: &both [b]\nval: *both\nnc: 2").classes == Names{"0", "1"});
  CHECK_THROWS_WITH_AS(load("train: images\nnc: 2\nnames: [a]"), Contains("'nc' is 2"), Error);
  CHECK_THROWS_WITH_AS(load("train: images\ntrain: list.txt"), Contains("'train' appears twice"), Error);
  CHECK_THROWS_WITH_AS(load("train: images\nnames: [a"), Contains("not YAML at line"), Error);
}

TEST_CASE("YOLO's fractions follow the frame that they were drawn in") {
  const Workspace folder;
  folder.add_photo("row1.jpg", "row1_exif6.jpg");
  folder.write("row1.txt", "0 0.25 0.84375 0.083333 0.0625");
  const Dataset dataset = load_dataset(folder.path(), {.stored_frame = true});
  CHECK(is_near(dataset.photos.at(0).objects.at(0).box, {80, 100, 120, 140}));
}

TEST_CASE("random points read the same from a table, VIA's CSV and a list") {
  const Workspace folder;
  Random random(3);
  std::string table = "image;x;y\n", list;
  std::string via = "filename,region_shape_attributes,region_attributes\n";
  std::vector<Corners> expected;
  for (int i = 0; i < 200; ++i) {
    const int x = 1 + 3 * i, y = 1 + random.below(470);
    table += text("row1.jpg;", x, ",5;", y, "\r\n");
    list += text(x, ".5\t", y, '\n');
    via += text(R"(row1.jpg,"{""name"":""point"",""cx"":)", x, R"(.5,""cy"":)", y, "}\",{}\n");
    expected.push_back({x - 0.5, y - 1.0, x + 1.5, y + 1.0});
  }
  for (const std::string& bytes : {table, list, via}) {
    const Dataset dataset = load_dataset(folder.write("row1.dat", bytes), {.point_box = 2});
    CHECK(std::ranges::equal(dataset.photos.at(0).objects, expected, {}, &Object::box));
  }
}

TEST_CASE("photos are shared if their bytes are, or if their names lead to one source") {
  const Workspace folder;
  int made = 0;
  const auto dataset_of = [&](const std::string& name) {
    ++made;
    return Dataset{.photos = {{folder.write(text(made, ".jpg"), text("\xff\xd8", 100 + made)), name}}};
  };
  const auto are_shared = [&](const std::string& a, const std::string& b) {
    return !find_shared_photos(dataset_of(a), dataset_of(b)).empty();
  };
  CHECK(are_shared("train/a_jpg.rf.0f3e.jpg", "valid\\a_jpg.rf.77c1.jpg"));
  CHECK(are_shared("a.JPG", "0a1b2c3d-a.jpg"));
  CHECK(are_shared("tree_x0_y512.png", "tree.jpg"));
  CHECK(are_shared("tree_tile_3.png", "tree_tile_4.png"));
  CHECK(are_shared("DSC_1246_0_1.jpg", "DSC_1246_11.jpg"));
  CHECK_FALSE(are_shared("train/IMG_0001.jpg", "val/IMG_0001.jpg"));
  CHECK_FALSE(are_shared("IMG_0001.jpg", "IMG_0002.jpg"));
  CHECK_FALSE(are_shared("row12_1.jpg", "row12_2.jpg"));
  CHECK_FALSE(are_shared("DSC_1246_1.jpg", "DSC_1247_1.jpg"));

  const auto copies = find_shared_photos(load_case("19_coco_label_studio.json"), load_case("02_via1_points.csv"));
  REQUIRE(copies.size() == 1);
  CHECK((copies[0].identical && copies[0].second == 0));
  const Dataset embedded = load_case("12_labelme_image_data.json");
  CHECK(find_shared_photos(embedded, folder.load(" " + bytes_of_case("12_labelme_image_data.json"))).size() == 1);
}

}  // namespace
}  // namespace pomona
