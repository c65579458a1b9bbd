#include "pomona/data/load_mask_dataset.hpp"

#include <doctest/doctest.h>

#include <numeric>
#include <span>

#include "pomona/data/drawn_trees.hpp"
#include "support/temporary_folder.hpp"

namespace pomona {
namespace {

using doctest::Contains;
using Names = std::vector<std::string>;
using Bytes = std::vector<std::uint8_t>;
using Counts = std::vector<std::int64_t>;

constexpr std::int64_t scene_pixels = std::int64_t{640} * 480;
const Names tree_parts{"background", "branch", "fruit"};

Path mask_case(const std::string& name) { return Path(POMONA_FIXTURES) / "cases" / name; }

doctest::String warnings_of(const MaskDataset& dataset) { return comma_separated(dataset.warnings).c_str(); }

/// A PNG of two rows, from its packed samples.
std::string png(std::uint32_t width, std::uint8_t depth, std::uint8_t colour_type, const Bytes& samples) {
  return pomona::png::encode({width, 2, depth, colour_type}, samples);
}

struct MaskWorkspace : test::TemporaryFolder {
  void copy(const std::string& name, const Path& to) const { write(to, read_file(mask_case(name), most_photo_bytes)); }

  /// A photo of 2 x 2 and its grey mask.
  void add_pair(const std::string& stem, const Bytes& values) const {
    write_image(path() / "images" / (stem + ".jpg"), Image::black({2, 2}));
    write("masks/" + stem + ".png", png(values.size() / 2, 8, SPNG_COLOR_TYPE_GRAYSCALE, values));
  }

  void add_labelme(const std::string& stem, const Names& shapes, const std::string& more = "") const {
    if (!std::filesystem::exists(path() / (stem + ".jpg"))) write_image(path() / (stem + ".jpg"), Image::black({2, 2}));
    write(stem + ".json",
          text(R"({"imagePath": ")", stem, R"(.jpg", )", more, R"("shapes": [)", comma_separated(shapes), "]}"));
  }

  MaskDataset load(const Names& classes = {}) const { return load_mask_dataset(path(), {.classes = classes}); }
  Bytes first_mask(const Names& classes = {}) const { return read_mask(load(classes).photos.at(0)).labels; }
};

std::string shape(const std::string& label, const std::string& points, const std::string& type = "rectangle") {
  return text(R"({"label": ")", label, R"(", "shape_type": ")", type, R"(", "points": )", points, "}");
}

constexpr const char* whole_photo = "[[0, 0], [2, 2]]";
constexpr const char* top_row = "[[0, 0], [2, 1]]";
constexpr const char* top_left = "[[0, 0], [1, 1]]";

TEST_CASE("masks are read at every depth, as grey values or palette indices") {
  const MaskWorkspace folder;
  const auto read = [&](const std::string& bytes) { return read_mask(folder.write("mask.png", bytes)).labels; };
  for (const std::uint8_t type : {SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_INDEXED}) {
    CHECK(read(png(3, 1, type, {0b1010'0000, 0b0110'0000})) == Bytes{1, 0, 1, 0, 1, 1});
    CHECK(read(png(3, 2, type, {0b0001'1000, 0b1100'0100})) == Bytes{0, 1, 2, 3, 0, 1});
    CHECK(read(png(3, 4, type, {0x12, 0x30, 0xf0, 0x40})) == Bytes{1, 2, 3, 15, 0, 4});
  }
  CHECK(read(png(1, 16, SPNG_COLOR_TYPE_GRAYSCALE, {0, 2, 255, 255})) == Bytes{2, 255});
  CHECK(read(png(2, 8, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, {1, 9, 2, 9, 3, 9, 4, 9})) == Bytes{1, 2, 3, 4});
  CHECK(read(png(1, 8, SPNG_COLOR_TYPE_TRUECOLOR, {1, 1, 1, 2, 2, 2})) == Bytes{1, 2});
  CHECK(read(png(1, 8, SPNG_COLOR_TYPE_TRUECOLOR_ALPHA, {1, 1, 1, 255, 2, 2, 2, 0})) == Bytes{1, 2});

  CHECK_THROWS_WITH_AS(read(png(1, 8, SPNG_COLOR_TYPE_TRUECOLOR, {1, 1, 1, 2, 2, 3})),
                       Contains("mask.png: the mask is in true colour"), Error);
  CHECK_THROWS_WITH_AS(read(png(1, 16, SPNG_COLOR_TYPE_GRAYSCALE, {1, 0, 0, 0})), Contains("256"), Error);
  CHECK_THROWS_WITH_AS(read(read_file(mask_case("mask_0_255.png"), most_photo_bytes).substr(0, 200)),
                       Contains("damaged"), Error);
  CHECK_THROWS_WITH_AS(read_mask(mask_case("row1.jpg")), Contains("must be a PNG"), Error);
}

TEST_CASE("a written mask reads back, and shows in its classes' colours") {
  const MaskWorkspace folder;
  Mask mask = Mask::filled({8, 32});
  std::iota(mask.labels.begin(), mask.labels.end(), 0);
  write_mask(folder / "mask.png", mask);
  CHECK(read_mask(folder / "mask.png") == mask);
  const Image shown = read_image(folder / "mask.png");
  CHECK(std::ranges::equal(std::span(shown.pixel(0, 2), 3), picture::mask_colour(2)));
  CHECK_THROWS_AS(write_mask(folder / "mask.png", Mask{2, 2, {0}}), Error);
}

TEST_CASE("LabelMe files of every kind put the apples on red pixels") {
  struct Case {
    std::string name;
    Counts counts;
    std::int64_t ignored = 0;
  };
  for (const Case& expected : std::vector<Case>{{"09_labelme_corner_order.json", {4800}},
                                                {"10_labelme_circle_point.json", {2528}},
                                                {"11_labelme_windows_path.json", {4800}},
                                                {"12_labelme_image_data.json", {4800}},
                                                {"13_labelme_old.json", {2400}},
                                                {"14_labelme_group_ignore.json", {2880}, 3200},
                                                {"15_labelme_mask_linestrip.json", {3214, 5492}},
                                                {"16_labelme_exif6.json", {4800}}}) {
    CAPTURE(expected.name);
    const MaskDataset dataset = load_mask_dataset(mask_case(expected.name), {.line_width = 8});
    CHECK(dataset.classes.at(1) == "apple");
    CHECK(dataset.warnings.empty() == (expected.name != "10_labelme_circle_point.json"));
    const Counts counts = dataset.pixel_counts();
    CHECK(Counts(counts.begin() + 1, counts.end()) == expected.counts);
    CHECK(std::reduce(counts.begin(), counts.end()) == scene_pixels - expected.ignored);
    const Mask mask = read_mask(dataset.photos.at(0));
    REQUIRE(mask.size() == Extent{480, 640});
    CHECK(std::ranges::count(mask.labels, Mask::ignored) == expected.ignored);
    CHECK(*mask.pixel(120, 100) == 1);
    CHECK(read_photo(dataset.photos[0]).pixel(120, 100)[0] > 200);
  }
}

TEST_CASE("LabelMe shapes paint in order, and classes are sorted or matched by name") {
  const MaskWorkspace folder;
  folder.add_labelme("frame2",
                     {shape("fruit", whole_photo), shape(" branch ", top_row), shape("_background_", top_left)});
  folder.add_labelme("frame10", {shape("fruit", "[[0, 1], [2, 1], [2, 2], [0, 2]]")});
  const MaskDataset dataset = folder.load();
  CHECK(dataset.classes == tree_parts);
  CHECK(dataset.photos.at(1).name == "frame10.jpg");
  CHECK(dataset.pixel_counts() == Counts{3, 1, 4});
  CHECK(dataset.warnings.empty());
  CHECK(folder.first_mask() == Bytes{0, 1, 2, 2});
  CHECK(folder.first_mask({"ground", "fruit", "pole", "branch"}) == Bytes{0, 3, 1, 1});
  CHECK_THROWS_WITH_AS(folder.load({"background", "fruit"}), Contains("frame2.json: the label 'branch'"), Error);
  CHECK_THROWS_WITH_AS(folder.load({"branch", "fruit"}), Contains("start --classes with background"), Error);
}

TEST_CASE("what a LabelMe folder loses or may have got wrong is in the warnings") {
  const MaskWorkspace folder;
  folder.add_labelme("a", {shape("fruit", whole_photo), shape("Fruit", top_row), shape("stub", whole_photo, "polygon"),
                           shape("far", "[[5, 5], [9, 9]]")});
  folder.add_labelme("empty", {});
  folder.copy("row1.jpg", "skipped.jpg");
  folder.write("settings.json", "{}");
  folder.write("._a.json", "macOS");
  const MaskDataset dataset = folder.load();
  CHECK(dataset.classes == Names{"background", "Fruit", "fruit"});
  for (const char* words : {"outside the photo: 2 (a.json)", "no LabelMe file: 1 (skipped.jpg)", "1 (settings.json)",
                            "2 (Fruit, fruit)", "all background: 1 (empty.jpg)"}) {
    CHECK(warnings_of(dataset) == Contains(words));
  }
}

TEST_CASE("labels drawn on a sideways photo are turned upright") {
  const MaskWorkspace folder;
  folder.copy("row1_exif6.jpg", "a.jpg");
  folder.add_labelme("a", {shape("apple", "[[100, 520], [140, 560]]")}, R"("imageWidth": 480, "imageHeight": 640, )");
  const MaskDataset dataset = folder.load();
  CHECK(warnings_of(dataset) == Contains("turned upright"));
  CHECK(*read_mask(dataset.photos.at(0)).pixel(120, 100) == 1);
}

TEST_CASE("bad LabelMe files are refused by name") {
  const MaskWorkspace folder;
  const auto load = [&](const std::string& only_shape, const std::string& more = "") {
    folder.add_labelme("a", {only_shape}, more);
    return folder.load();
  };
  CHECK_THROWS_WITH_AS(load(shape("branch", whole_photo, "line")), Contains("--line-width"), Error);
  CHECK_THROWS_WITH_AS(load(shape("", whole_photo)), Contains("a.json: shape 1: it has no label"), Error);
  CHECK_THROWS_WITH_AS(load(shape("x", whole_photo, "cuboid")), Contains("cuboid"), Error);
  CHECK_THROWS_WITH_AS(load(shape("x", "[[1, 1]]", "circle")), Contains("2 points"), Error);
  CHECK_THROWS_WITH_AS(load(shape("x", "[[1], [2]]")), Contains("2 coordinates"), Error);
  CHECK_THROWS_WITH_AS(load(shape("x", "[[0, 0], [1e300, 1]]")), Contains("limit"), Error);
  CHECK_THROWS_WITH_AS(load(shape("x", "[[1, 1]]", "point")), Contains("no shape"), Error);
  CHECK_THROWS_WITH_AS(load(shape("x", whole_photo), R"("imageData": "?", )"), Contains("base64"), Error);
  CHECK_THROWS_WITH_AS(load(shape("x", whole_photo), R"("imageWidth": 1e9, "imageHeight": 1e9, )"),
                       Contains("a.jpg is 2x2"), Error);
  folder.add_labelme("a", {shape("x", whole_photo)});
  std::filesystem::copy(folder / "a.json", folder / "a copy.json");
  CHECK_THROWS_WITH_AS(folder.load(), Contains("both label"), Error);
  CHECK_THROWS_WITH_AS(load_mask_dataset(mask_case("17_labelme_gbk.json")), Contains("UTF-8"), Error);
  CHECK_THROWS_WITH_AS(load_mask_dataset(folder.path(), {.line_width = -1}), Contains("--line-width"), Error);
}

TEST_CASE("255 is ignored in a palette mask and fruit in a black and white one") {
  const MaskWorkspace folder;
  folder.copy("row1.jpg", "images/row1.jpg");
  folder.copy("mask_palette.png", "masks/row1.png");
  const MaskDataset indexed = folder.load();
  CHECK(indexed.classes == tree_parts);
  CHECK(*read_mask(indexed.photos.at(0)).pixel(120, 100) == 2);
  CHECK(*read_mask(indexed.photos.at(0)).pixel(0, 639) == Mask::ignored);
  CHECK(warnings_of(indexed) == Contains("255 marks pixels to ignore"));

  folder.copy("mask_0_255.png", "masks/row1.png");
  const MaskDataset binary = folder.load();
  CHECK(binary.classes == Names{"background", "fruit"});
  CHECK(*read_mask(binary.photos.at(0)).pixel(120, 100) == 1);
  CHECK(warnings_of(binary) == Contains("255 is fruit"));
}

TEST_CASE("the meaning of 255 is decided over the whole dataset") {
  const MaskWorkspace folder;
  folder.add_pair("a", {0, 0, 0, 255});
  CHECK(folder.first_mask({"background", "trunk"}) == Bytes{0, 0, 0, 1});
  CHECK_THROWS_WITH_AS(folder.load(tree_parts), Contains("255 could be any of branch, fruit"), Error);
  folder.write("classes.txt", "background\nfruit\n");
  CHECK(folder.first_mask(tree_parts) == Bytes{0, 0, 0, 2});
  folder.add_pair("b", {0, 1, 1, 1});
  CHECK(folder.first_mask() == Bytes{0, 0, 0, Mask::ignored});
  CHECK(folder.load().pixel_counts() == Counts{4, 3});
}

TEST_CASE("indices are named by the caller, by classes.txt or as tree parts") {
  const MaskWorkspace folder;
  folder.add_pair("a", {0, 1, 1, 1});
  CHECK(folder.load().classes == tree_parts);
  CHECK(warnings_of(folder.load()) == Contains("no pixel has: 1 (fruit)"));
  folder.add_pair("a", {0, 1, 2, 3});
  CHECK_THROWS_WITH_AS(folder.load(), Contains("--classes"), Error);
  CHECK_THROWS_WITH_AS(folder.load(tree_parts), Contains("a.png: the mask holds the unknown class 3"), Error);

  folder.write("classes.txt", "\xef\xbb\xbfsoil\r\npole \r\nfruit\r\nbranch\r\n\r\n");
  CHECK(folder.load().classes == Names{"soil", "pole", "fruit", "branch"});
  CHECK(folder.first_mask({"background", "branch", "fruit", "pole"}) == Bytes{0, 3, 2, 1});
  CHECK(folder.first_mask({"w", "x", "y", "z"}) == Bytes{0, 1, 2, 3});
  CHECK(warnings_of(folder.load({"w", "x", "y", "z"})) == Contains("classes.txt"));
  CHECK_THROWS_WITH_AS(folder.load({"x", "x"}), Contains("named twice"), Error);
  folder.write("classes.txt", "soil\nr\xe9sine");
  CHECK_THROWS_WITH_AS(folder.load(), Contains("UTF-8"), Error);
}

TEST_CASE("photos and masks that do not pair up are refused by name") {
  const MaskWorkspace folder;
  folder.add_pair("a", {0, 0, 0, 1});
  const MaskDataset loaded_before = folder.load();
  folder.add_pair("a", {0, 0, 0, 0, 0, 1});
  CHECK_THROWS_WITH_AS(folder.load(), Contains("a.png: a.jpg is 2x2 but was labelled at 3x2"), Error);
  CHECK_THROWS_WITH_AS(read_mask(loaded_before.photos.at(0)), Contains("changed"), Error);
  folder.copy("mask_0_255.png", "masks/b.png");
  CHECK_THROWS_WITH_AS(folder.load(), Contains("b.png: this mask has no photo"), Error);
  folder.copy("row1.jpg", "images/c.jpg");
  CHECK_THROWS_WITH_AS(folder.load(), Contains("c.jpg: this photo has no mask"), Error);
  folder.copy("row1.jpg", "images/c.jpeg");
  CHECK_THROWS_WITH_AS(folder.load(), Contains("same stem"), Error);
}

TEST_CASE("what is not a mask dataset is told apart and explained") {
  const MaskWorkspace folder;
  CHECK_THROWS_WITH_AS(folder.load(), Contains("no labels"), Error);
  draw_trees(folder / "train", 1, {32, 32}, 1);
  CHECK_THROWS_WITH_AS(folder.load(), Contains("name one of"), Error);
  CHECK_THROWS_WITH_AS(load_mask_dataset(mask_case("18_coco_roboflow.json")), Contains("not a LabelMe file"), Error);
  CHECK(is_mask_dataset(folder / "train"));
  CHECK(is_mask_dataset(mask_case("13_labelme_old.json")));
  CHECK_FALSE(is_mask_dataset(mask_case("18_coco_roboflow.json")));
  CHECK_FALSE(is_mask_dataset(folder / "absent"));
}

TEST_CASE("drawn trees load, and their branches are brown and their fruit green") {
  const MaskWorkspace folder;
  const MaskDataset dataset = load_mask_dataset(draw_trees(folder.path(), 6, {96, 128}, 1));
  CHECK(dataset.classes == tree_parts);
  CHECK(dataset.warnings.empty());
  Counts reddish(3);
  for (std::size_t photo = 0; photo < dataset.photos.size(); ++photo) {
    // Colours are judged before JPEG smears them across the edges of thin branches.
    const guava_tree::Painter tree({96, 128}, Random(1).fork(photo));
    CHECK(read_mask(dataset.photos[photo]) == tree.mask());
    const Bytes& rgb = tree.image().rgb;
    for (std::size_t i = 0; i < rgb.size(); i += 3) reddish[tree.mask().labels[i / 3]] += rgb[i] > rgb[i + 1] + 5;
  }
  const Counts counts = dataset.pixel_counts();
  CHECK(std::min(counts[1], counts[2]) > counts[0] / 50);
  CHECK(reddish[1] > counts[1] * 9 / 10);
  CHECK(reddish[2] < counts[2] / 10);
}

TEST_CASE("drawn trees depend on their seed alone") {
  const auto drawn = [](int seed) { return guava_tree::Painter({32, 48}, Random(seed)).image(); };
  CHECK(drawn(1) == drawn(1));
  CHECK(drawn(1) != drawn(2));
  CHECK_THROWS_AS(draw_trees(MaskWorkspace().path(), 1, {8, 8}, 1), Error);
}

}  // namespace
}  // namespace pomona
