// What the tests of the label readers share.
#pragma once

#include <doctest/doctest.h>

#include "pomona/data/load_dataset.hpp"
#include "support/temporary_folder.hpp"

namespace pomona::test {

using doctest::Contains;
using Names = std::vector<std::string>;
using Corners = BasicBox<double>;

inline Path label_case(const std::string& name) { return Path(POMONA_FIXTURES) / "cases" / name; }
inline std::string bytes_of_case(const std::string& name) { return read_file(label_case(name), most_label_bytes); }
inline Dataset load_case(const std::string& name) { return load_dataset(label_case(name), {.point_box = 40}); }

/// YOLO's six decimals are good to a thousandth of a pixel.
inline bool is_near(const Corners& a, const Corners& b) {
  return std::abs(a.x1 - b.x1) + std::abs(a.y1 - b.y1) + std::abs(a.x2 - b.x2) + std::abs(a.y2 - b.y2) < 0.002;
}

/// The cases all show three apples in 40 x 40 boxes.
inline void check_the_three(const Photo& photo, std::size_t others = 0) {
  CHECK(photo.size == Extent{480, 640});
  REQUIRE(photo.objects.size() == 3 + others);
  for (int i = 0; i < 3; ++i) CHECK_FALSE(photo.objects[i].crowd);
  CHECK(is_near(photo.objects[0].box, {80, 100, 120, 140}));
  CHECK(is_near(photo.objects[1].box, {300, 220, 340, 260}));
  CHECK(is_near(photo.objects[2].box, {480, 380, 520, 420}));
}

inline bool warns(const Dataset& dataset, std::string_view words) {
  return comma_separated(dataset.warnings).find(words) != std::string::npos;
}

/// A folder that holds row1.jpg, to write label files in.
struct Workspace : TemporaryFolder {
  Workspace() { add_photo("row1.jpg"); }

  void add_photo(const Path& name, const std::string& from = "row1.jpg") const { write(name, bytes_of_case(from)); }

  Dataset load(const std::string& bytes, const LoadOptions& options = {.point_box = 40}) const {
    return load_dataset(write("labels.json", bytes), options);
  }
};

}  // namespace pomona::test
