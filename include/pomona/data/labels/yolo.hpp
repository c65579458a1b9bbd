// YOLO's text files, one a photo: a class index, then a box or a polygon in fractions of the photo.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pomona/data/labels/label_file.hpp"
#include "pomona/data/labels/locate_photo.hpp"

namespace pomona::labels::yolo {

inline bool is_class_list(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  return name == "classes.txt" || name == "labels.txt" || name == "obj.names";
}

/// Its label is the class index as written. A sixth number is a score.
inline Mark read_mark(std::string_view line) {
  constexpr double farthest_overhang = 2;
  const std::vector<double> numbers = read_numbers(line);
  const bool is_box = numbers.size() == 5 || numbers.size() == 6;
  require(is_box || (numbers.size() > 6 && numbers.size() % 2 == 1), "there are ", numbers.size(),
          " numbers; a box has 5 (class, centre x, centre y, width, height) and a polygon an odd count from 7");
  require(numbers[0] >= 0 && numbers[0] < most_class_indices && numbers[0] == std::trunc(numbers[0]),
          "the class must be a whole number from 0 and below ", most_class_indices, ", not ", numbers[0]);
  const std::span at(&numbers[1], is_box ? 4 : numbers.size() - 1);
  for (const double value : at) {
    require(std::abs(value) <= farthest_overhang, value,
            " looks like pixels, and YOLO's coordinates must be normalized to fractions of the photo");
  }
  Mark mark = is_box ? Mark::rectangle(at[0] - at[2] / 2, at[1] - at[3] / 2, at[2], at[3]) : Mark::polygon(at);
  mark.label = static_cast<int>(numbers[0]);
  return mark;
}

/// Where a photo's labels may be: in the twin of its images folder, or beside it.
class LabelPlaces {
 public:
  std::vector<Path> operator()(const Path& photo) {
    const auto [twin, is_new] = twins_.try_emplace(photo.parent_path());
    if (is_new) twin->second = twin_folder(photo.parent_path(), "images", "labels");
    const Path name = photo.stem() += ".txt";
    if (twin->second.empty()) return {photo.parent_path() / name};
    return {twin->second / name, photo.parent_path() / name};
  }

 private:
  std::map<Path, Path> twins_;
};

inline bool any_has_labels(const std::vector<Path>& photos) {
  LabelPlaces places;
  return std::ranges::any_of(photos, [&](const Path& photo) { return std::ranges::any_of(places(photo), is_file); });
}

[[noreturn]] inline void refuse_as_unlabelled(const Path& photo) {
  const std::vector<Path> tried = LabelPlaces()(photo);
  fail("no photo has a label file; for ", photo.string(), " there is no ", tried[0].string(),
       tried.size() > 1 ? " and no " + tried[1].string() : "");
}

class Reader {
 public:
  /// Without names, the classes are called by their indices.
  explicit Reader(std::vector<std::string> names) : names_(std::move(names)) {
    for (const std::string& name : names_) file_.label_of(name);
  }

  void add(const Path& photo, const Path& label_file, std::string_view bytes) {
    file_.photos.push_back(
        {.name = photo.filename().string(), .in_fractions = true, .path = photo, .label_file = label_file});
    read_lines(bytes, [&](std::string_view line) {
      Mark& mark = file_.photos.back().marks.emplace_back(read_mark(line));
      mark.label = label_of(mark.label);
    });
  }

  LabelFile finish() && { return std::move(file_); }

 private:
  int label_of(std::size_t index) {
    if (names_.empty()) {
      while (file_.classes.size() <= index) file_.label_of(std::to_string(file_.classes.size()));
      return static_cast<int>(index);
    }
    if (index >= names_.size()) fail("the class ", index, " has no name; from 0, the names are ", first_few(names_));
    return file_.label_of(names_[index]);
  }

  std::vector<std::string> names_;
  LabelFile file_;
};

/// A photo with no label file is a negative.
inline LabelFile read(const std::vector<Path>& photos, const std::vector<std::string>& names) {
  Reader reader(names);
  LabelPlaces places;
  std::unordered_map<std::string, Path> photos_by_label_file;
  for (const Path& photo : photos) {
    std::vector<Path> found = places(photo);
    std::erase_if(found, [](const Path& place) { return !is_file(place); });
    if (found.empty()) {
      reader.add(photo, {}, "");
      continue;
    }
    require(found.size() == 1 || is_same_file(found[0], found[1]), "the labels of ", photo.string(), " could be ",
            found[0].string(), " or ", found.back().string());
    const Path& earlier = photos_by_label_file.emplace(found[0].string(), photo).first->second;
    require(earlier == photo, found[0].string(), " could label ", earlier.string(), " or ", photo.string());
    const std::string bytes = read_text(found[0]);
    at_place([&] { reader.add(photo, found[0], bytes); }, found[0].string());
  }
  return std::move(reader).finish();
}

/// Notes the text files among `files` that no photo took for its labels.
inline void note_unused(const std::vector<Path>& files, LabelFile& file) {
  const Path here = std::filesystem::current_path();
  std::set<std::string> used;
  for (const ListedPhoto& photo : file.photos) used.insert((here / photo.label_file).lexically_normal().string());
  for (const Path& path : files) {
    if (lower_case_extension(path) != ".txt" || is_class_list(path)) continue;
    if (!used.contains((here / path).lexically_normal().string())) {
      file.findings.note("text files passed over, as no photo has their name", path.filename().string());
    }
  }
}

}  // namespace pomona::labels::yolo
