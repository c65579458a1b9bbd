// Centre points as one "x y" pair a line, in a file named after the photo plus a suffix, which names the class.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pomona/data/labels/label_file.hpp"
#include "pomona/data/labels/locate_photo.hpp"
#include "pomona/data/labels/table.hpp"

namespace pomona::labels::berry_list {

/// Nothing if no photo has its name. The longest is tried first: row1-2-apples.txt belongs to row1-2.jpg, not row1.jpg.
inline std::optional<LabelFile> read(std::string_view bytes, const Path& path, PhotoFinder& finder) {
  constexpr std::string_view separators = "-_. ";
  const std::string stem = path.stem().string();
  std::size_t length = stem.size();
  std::optional<Path> photo;
  while (!(photo = finder.find(path, stem.substr(0, length)))) {
    length = stem.find_last_of(separators, length - 1);
    // A number is part of a photo's name, never a suffix.
    if (length == stem.npos || length == 0 || is_digit(stem[length + 1])) return std::nullopt;
  }

  LabelFile file;
  file.label_of(stem.substr(std::min(length + 1, stem.size())));
  std::vector<Mark>& marks =
      file.photos.emplace_back(ListedPhoto{.name = photo->filename().string(), .path = *photo}).marks;
  read_lines(bytes, [&](std::string_view line) {
    if (marks.empty() && Table::as_column(line) == "xy") return;
    const std::vector<double> xy = read_numbers(line);
    require(xy.size() == 2, "a point has 2 coordinates, not ", xy.size());
    marks.push_back(Mark::point(xy[0], xy[1]));
  });
  file.sort_classes();
  return file;
}

}  // namespace pomona::labels::berry_list
