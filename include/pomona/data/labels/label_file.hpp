// What a format's reader hands over: a label file's content as written, before any photo is opened or box repaired.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/data/dataset.hpp"

namespace pomona {

inline constexpr std::uintmax_t most_label_bytes = std::uintmax_t{2} << 30;

struct LoadOptions {
  double point_box = 0;         ///< The side, in pixels, of the square that a point label stands for.
  std::string class_attribute;  ///< The VIA attribute that holds the class, where there are several.
  bool stored_frame = false;    ///< Where sizes cannot tell, labels were drawn without obeying EXIF orientation.
};

namespace labels {

/// One shape that the labeller drew.
struct Mark {
  enum class Kind { region, point, line };

  Kind kind = Kind::region;
  BasicBox<double> box;  ///< Corners in any order. A point's coincide.
  int label = 0;
  bool crowd = false;
  double area = 0;  ///< 0 where the file states none.

  static Mark point(double x, double y) { return {Kind::point, {x, y, x, y}}; }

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
};

struct ListedPhoto {
  std::string name;
  std::optional<Id> id;
  std::optional<Extent> declared_size;
  std::vector<Mark> marks;
};

/// Tallies each kind of oddity, so that a thousand repairs make one warning.
class Findings {
 public:
  void note(std::string_view what, const std::string& photo) {
    auto tally = std::ranges::find(tallies_, what, &Tally::what);
    if (tally == tallies_.end()) tally = tallies_.insert(tally, {std::string(what)});
    ++tally->count;
    if (std::ranges::count(tally->photos, photo) > 0 || tally->photos.size() > photos_named) return;
    tally->photos.push_back(tally->photos.size() < photos_named ? photo : "...");
  }

  std::vector<std::string> warnings(const Path& file) const {
    std::vector<std::string> lines;
    lines.reserve(tallies_.size());
    for (const auto& [what, count, photos] : tallies_) {
      lines.push_back(text(file.string(), ": ", what, ": ", count, " (", comma_separated(photos), ")"));
    }
    return lines;
  }

 private:
  static constexpr std::size_t photos_named = 3;

  struct Tally {
    std::string what;
    std::size_t count = 0;
    std::vector<std::string> photos;
  };

  std::vector<Tally> tallies_;
};

struct LabelFile {
  std::vector<std::string> classes;
  std::vector<Id> class_ids;
  std::vector<ListedPhoto> photos;
  Findings findings;
};

/// Runs `read`, and puts `place` before the message of any error. Line breaks in the names that it quotes become
/// spaces.
template <class Read, class... Place>
auto at_place(const Read& read, const Place&... place) {
  try {
    return read();
  } catch (const Error& error) {
    std::string message = text(place..., ": ", error.what());
    std::ranges::replace_if(
        message, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    throw Error(message);
  }
}

}  // namespace labels
}  // namespace pomona
