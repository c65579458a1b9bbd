// What a format's reader hands over: a label file's content as written, before any photo is opened or box repaired.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pomona/data/dataset.hpp"
#include "pomona/data/image_header.hpp"
#include "pomona/data/labels/findings.hpp"
#include "pomona/data/labels/text.hpp"

namespace pomona {

struct LoadOptions {
  double point_box = 0;         ///< The side, in pixels, of the square that a point label stands for.
  std::string class_attribute;  ///< The VIA attribute that holds the class, where there are several.
  bool stored_frame = false;    ///< Where sizes cannot tell, labels were drawn without obeying EXIF orientation.
  std::string split;            ///< Of data that has splits: "train" (the default), "val" or "test".
  bool bare_points = false;     ///< With no `point_box`, points become single pixels: fit to count, not to train on.
};

namespace labels {

/// The class of objects where the labels name none.
inline constexpr std::string_view unnamed_class = "fruit";

/// One shape that the labeller drew.
struct Mark {
  enum class Kind { region, point, line };

  /// The label of a line, or of an area in which every class is ignored.
  static constexpr int no_class = -1;

  Kind kind = Kind::region;
  BasicBox<double> box;  ///< Corners in any order. A point's coincide.
  int label = 0;
  bool crowd = false;
  double area = 0;  ///< 0 where the file states none.

  static Mark point(double x, double y) { return {Kind::point, {x, y, x, y}}; }
  static Mark line() { return {.kind = Kind::line, .label = no_class}; }

  static Mark rectangle(double left, double top, double width, double height) {
    return {Kind::region, {left, top, left + width, top + height}};
  }

  /// Fewer than three vertices enclose no area.
  static Mark polygon(std::span<const double> xs, std::span<const double> ys) {
    require(xs.size() == ys.size(), "a polygon has ", xs.size(), " x values and ", ys.size(), " y values");
    if (xs.size() < 3) return {};
    const auto [left, right] = std::ranges::minmax(xs);
    const auto [top, bottom] = std::ranges::minmax(ys);
    return {Kind::region, {left, top, right, bottom}};
  }

  /// From x, y, x, y...
  static Mark polygon(std::span<const double> coordinates) {
    std::vector<double> xs, ys;
    for (const double value : coordinates) (xs.size() == ys.size() ? xs : ys).push_back(value);
    return polygon(xs, ys);
  }
};

struct ListedPhoto {
  std::string name;
  std::optional<Id> id;
  std::optional<Extent> declared_size;
  std::vector<Mark> marks;
  bool in_fractions = false;  ///< Marks are in fractions of the photo's sides, not in pixels.
  Path path;                  ///< Empty until the photo is found.
  Path label_file;
  std::optional<ImageHeader> embedded;  ///< Of a photo inside its label file, whose pixels `reader` gives.
  std::function<Image()> reader;
};

/// Nothing where either side is zero.
inline std::optional<Extent> declared_size(double width, double height) {
  require(std::min(width, height) >= 0 && std::max(width, height) <= std::numeric_limits<int>::max(), width, 'x',
          height, " is not a photo's size");
  const Extent size{static_cast<int>(height), static_cast<int>(width)};
  return size.area() > 0 ? std::optional(size) : std::nullopt;
}

class LabelFile {
 public:
  std::vector<std::string> classes;
  std::vector<Id> class_ids;
  std::vector<ListedPhoto> photos;
  Findings findings;

  /// Adds the class if it is new.
  int label_of(const std::string& name) {
    const auto [entry, is_new] = labels_.try_emplace(name, static_cast<int>(classes.size()));
    if (is_new) classes.push_back(name);
    return entry->second;
  }

  /// Adds the photo if it is new.
  ListedPhoto& photo_named(const std::string& name) {
    const auto [entry, is_new] = photo_indices_.try_emplace(name, photos.size());
    return is_new ? photos.emplace_back(ListedPhoto{name}) : photos[entry->second];
  }

  /// Gives each label the class `names[label]`, and sorts the classes. A blank name, where the labeller left `field`
  /// empty, is unambiguous only if there is one class.
  void name_classes(const std::vector<std::string>& names, std::string_view field) {
    std::set<std::string> sorted(names.begin(), names.end());
    const bool has_blanks = sorted.erase("") > 0;
    classes.clear();
    labels_.clear();
    for (const std::string& name : sorted) label_of(name);
    if (has_blanks && sorted.empty()) label_of(std::string(unnamed_class));
    for (ListedPhoto& photo : photos) {
      for (Mark& mark : photo.marks) {
        if (mark.label == Mark::no_class) continue;
        const std::string& name = names[mark.label];
        mark.label = name.empty() ? 0 : labels_.at(name);
        if (!name.empty() || sorted.empty()) continue;
        require(classes.size() == 1, photo.name, ": an object has no '", field, "', so its class is unknown");
        findings.note(text("objects with no '", field, "', read as ", classes[0]), photo.name);
      }
    }
  }

  void sort_classes(std::string_view field = "class") { name_classes(std::vector(classes), field); }

 private:
  std::unordered_map<std::string, int> labels_;
  std::unordered_map<std::string, std::size_t> photo_indices_;
};

}  // namespace labels
}  // namespace pomona
