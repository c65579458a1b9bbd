// Recognises a label file by its content, and reads it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "pomona/data/labels/berry_list.hpp"
#include "pomona/data/labels/coco.hpp"
#include "pomona/data/labels/labelme_objects.hpp"
#include "pomona/data/labels/point_table.hpp"
#include "pomona/data/labels/via_table.hpp"
#include "pomona/data/labels/voc.hpp"
#include "pomona/data/labels/yolo_config.hpp"

namespace pomona::labels {

inline constexpr std::string_view formats_read =
    "labels are read from COCO, VIA 1 and 2, LabelMe, YOLO and Pascal VOC files, and from tables with the columns "
    "image, x and y";

struct Format {
  std::string_view name;
  bool is_per_photo = false;

  friend bool operator==(const Format&, const Format&) = default;
};

namespace formats {
inline constexpr Format coco{"COCO"}, via{"VIA"}, point_table{"a point table"}, labelme{"LabelMe", true},
    voc{"Pascal VOC", true}, yolo{"YOLO", true}, berry_list{"a list of points", true};
}

struct Reading {
  Format format;
  LabelFile file;  ///< Empty for YOLO, which is read from the photos' side.
};

inline std::optional<Reading> read_json(std::string_view bytes, const Path& path, const LoadOptions& options,
                                        PhotoFinder& finder) {
  const Json root = parse_json(bytes, formats_read);
  if (labelme::recognises(root)) return Reading{formats::labelme, labelme::read_objects(root, path, finder)};
  if (via::recognises(root)) return Reading{formats::via, via::read(root, bytes, options)};
  require(!via::is_version_3(root), "this is a VIA 3 project; ", formats_read);
  if (!coco::recognises(root)) return std::nullopt;
  finder.add_folders_named_after(path);
  return Reading{formats::coco, coco::read(root)};
}

/// By the first line of numbers near the top. A pair is a point. More are YOLO's, whose reader says what is wrong.
inline std::optional<Format> format_of_numbers(std::string_view bytes) {
  constexpr std::size_t letters_seen = 1000, lines_seen = 5;
  Lines lines(bytes);
  for (std::size_t seen = 0; seen < lines_seen; ++seen) {
    const std::string_view line = lines.next_filled().value_or("").substr(0, letters_seen);
    if (line.find_first_not_of("0123456789 \t\".,;+-eE") != line.npos || std::ranges::none_of(line, is_digit)) continue;
    try {
      const std::size_t count = read_numbers(line).size();
      if (count > 1) return count == 2 ? formats::berry_list : formats::yolo;
    } catch (const Error&) {
      return formats::yolo;
    }
  }
  return std::nullopt;
}

inline std::optional<Reading> reading_of(Format format, std::optional<LabelFile> file) {
  return file ? std::optional(Reading{format, std::move(*file)}) : std::nullopt;
}

inline std::optional<Reading> read_content(std::string_view bytes, const Path& path, const LoadOptions& options,
                                           PhotoFinder& finder) {
  const std::string_view content = trimmed(bytes);
  if (content.starts_with('{') || content.starts_with('[')) return read_json(bytes, path, options, finder);
  if (content.starts_with('<')) return reading_of(formats::voc, voc::read(bytes, path, finder));
  const auto has_labels = [](const Table& table) {
    return via_table::recognises(table) || point_table::recognises(table);
  };
  if (const std::optional<Table> table = find_table(bytes, has_labels)) {
    if (via_table::recognises(*table)) return Reading{formats::via, via_table::read(*table, options)};
    return Reading{formats::point_table, point_table::read(*table)};
  }
  const std::optional<Format> format = format_of_numbers(bytes);
  if (format == formats::berry_list) return reading_of(*format, berry_list::read(bytes, path, finder));
  return format ? std::optional(Reading{*format}) : std::nullopt;
}

/// With every photo found. Nothing for a file that holds no labels.
inline std::optional<Reading> read_any_format(std::string_view bytes, const Path& path, const LoadOptions& options,
                                              PhotoFinder& finder) {
  std::optional<Reading> reading = read_content(bytes, path, options, finder);
  if (!reading) return reading;
  std::unordered_map<std::string, std::string> names_by_path;
  for (ListedPhoto& photo : reading->file.photos) {
    if (photo.path.empty()) photo.path = finder.locate(path, photo.name);
    const auto earlier = names_by_path.emplace(photo.path.string(), photo.name).first;
    require(earlier->second == photo.name, earlier->second, " and ", photo.name, " both lead to ", earlier->first);
    photo.label_file = path;
  }
  return reading;
}

/// A label file that was named by itself.
inline LabelFile read_one_file(std::string_view bytes, const Path& path, const LoadOptions& options) {
  require(!trimmed(bytes).empty(), "the file is empty");
  PhotoFinder finder;
  std::optional<Reading> reading = read_any_format(bytes, path, options, finder);
  if (!reading && yolo::is_config(bytes)) require_at_most(bytes.size(), most_yaml_bytes, "bytes of YAML");
  require(reading || format_of_numbers(bytes) != formats::berry_list,
          "no photo beside this list of points, or in an images folder, has its name less a suffix");
  require(reading.has_value(), "this file is in no known label format; ", formats_read, ", in UTF-8");
  if (reading->format != formats::yolo) return std::move(reading->file);

  const Path photo = finder.locate(path, path.stem().string());
  yolo::Reader reader(yolo::names_near(path));
  reader.add(photo, path, bytes);
  return std::move(reader).finish();
}

}  // namespace pomona::labels
