// LabelMe files as masks: later shapes paint over earlier ones, and classes are matched by name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pomona/data/labels/labelme.hpp"
#include "pomona/data/labels/raw_mask.hpp"
#include "pomona/data/rasterise.hpp"

namespace pomona::labels::labelme {

/// Filling a polygon takes memory for every row that each of its edges crosses.
inline void require_short_outline(const std::vector<Point>& corners, int rows) {
  constexpr std::size_t most_crossings = 10'000'000;
  double crossings = 0;
  for (std::size_t i = 1; i < corners.size(); ++i)
    crossings += std::min<double>(std::abs(corners[i].y - corners[i - 1].y), rows);
  require_at_most(static_cast<std::size_t>(crossings), most_crossings, "pixels in an outline");
}

inline void paint(MaskPen& pen, const Shape& shape, double line_width) {
  const std::vector<Point>& points = shape.points;
  switch (shape.kind) {
    case Shape::Kind::polygon: return pen.polygon(points);
    case Shape::Kind::circle: return pen.disc(points[0], points[0].distance_to(points[1]));
    case Shape::Kind::patch: return pen.patch(decode_patch(shape), points[0]);
    case Shape::Kind::line:
      require(line_width > 0, "lines have no width: give a branch's width in pixels with --line-width");
      return pen.line(points, line_width);
    case Shape::Kind::point: return;
  }
}

struct Painting {
  Mask mask;
  std::vector<std::string> names;  ///< The label that each value stands for.
  int blank_shapes = 0;            ///< Those that cover no pixel.
};

inline Painting paint(const std::vector<Shape>& shapes, Extent size, double line_width) {
  Painting painting{Mask::filled(size), {std::string(background_label)}};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const std::size_t value = index_of(painting.names, shapes[i].label);
    require(value <= Mask::ignored, "there are more than 255 labels");
    MaskPen pen(painting.mask, value);
    const auto paint_shape = [&] {
      require_short_outline(shapes[i].points, size.height);
      paint(pen, shapes[i], line_width);
    };
    at_place(paint_shape, "shape ", i + 1);
    if (!pen.has_painted()) ++painting.blank_shapes;
    if (pen.has_painted() && value == painting.names.size()) painting.names.push_back(shapes[i].label);
  }
  return painting;
}

inline RawMask with_photo(const Path& path, const ListedPhoto& photo) {
  const auto read_own_file = [own = photo.path] { return read_image(own); };
  return {path,
          {.path = photo.path, .name = photo.name, .photo_reader = photo.reader ? photo.reader : read_own_file},
          header_of(photo)};
}

struct CheckedFile {
  RawMask raw;
  std::vector<std::string> names;
  Findings findings;
};

inline CheckedFile check_file(const Path& path, File file, double line_width, PhotoFinder& finder) {
  Findings findings;
  RawMask raw = with_photo(path, find_photo(file, path, finder, findings));
  const Extent size = file.declared_size.value_or(raw.header.upright());
  require_labelled_size(raw.photo.name, raw.header, size);
  Painting painting = paint(file.shapes, size, line_width);
  raw.measure(painting.mask);
  for (int shape = 0; shape < painting.blank_shapes; ++shape) {
    findings.note("shapes dropped, as they are points, have no area or lie outside the photo",
                  path.filename().string());
  }
  raw.photo.mask_reader = [shapes = std::move(file.shapes), size, line_width] {
    return paint(shapes, size, line_width).mask;
  };
  return {std::move(raw), std::move(painting.names), std::move(findings)};
}

/// Other JSON files among them are passed over.
inline std::vector<CheckedFile> check_files(const std::vector<Path>& paths, double line_width, Findings& findings) {
  PhotoFinder finder;
  std::vector<std::optional<CheckedFile>> checked =
      check_in_parallel(paths, [&](const Path& path) -> std::optional<CheckedFile> {
        const Json root = parse_file(path);
        if (!recognises(root)) return std::nullopt;
        return at_place([&] { return check_file(path, read(root), line_width, finder); }, path.string());
      });
  std::vector<CheckedFile> files;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string name = paths[i].filename().string();
    if (!checked[i]) {
      findings.note("JSON files passed over, as they are not LabelMe's", name);
      continue;
    }
    findings.add(checked[i]->findings);
    files.push_back(std::move(*checked[i]));
  }
  return files;
}

inline bool is_background(const std::string& label) { return label == background_label || label == background_class; }

inline std::vector<std::string> classes_in(const std::vector<CheckedFile>& files) {
  std::set<std::string> labels;
  for (const CheckedFile& file : files) labels.insert(file.names.begin(), file.names.end());
  std::vector<std::string> classes{std::string(background_class)};
  for (const std::string& label : labels) {
    if (!is_background(label) && label != ignore_label) classes.push_back(label);
  }
  require(classes.size() > 1, "no shape gives any pixel a class");
  require_valid_classes(classes);
  return classes;
}

inline std::uint8_t class_of(const std::string& label, const std::vector<std::string>& classes) {
  if (label == ignore_label) return Mask::ignored;
  if (is_background(label)) return 0;
  const std::size_t index = index_of(classes, label);
  require(index < classes.size(), "the label '", label, "' is not one of the classes ", comma_separated(classes));
  require(index > 0, "the label '", label,
          "' is the first class, which stands for unlabelled pixels: start --classes with ", background_class);
  return index;
}

/// LabelMe saves no file for a photo that was passed over, so such a photo is not known to be empty.
inline void note_unlabelled_photos(const Path& folder, const std::vector<CheckedFile>& files, Findings& findings) {
  std::set<Path> labelled;
  for (const CheckedFile& file : files) labelled.insert({file.raw.file.stem(), file.raw.photo.path.stem()});
  for (const Path& entry : entries_of(folder)) {
    if (photo_search::is_named_as_photo(entry) && !labelled.contains(entry.stem())) {
      findings.note("photos left out, as they have no LabelMe file", entry.filename().string());
    }
  }
}

/// `source` is the folder that holds `paths`, or the one file.
inline MaskDataset load_masks(const Path& source, const std::vector<Path>& paths, const MaskOptions& options,
                              Findings& findings) {
  std::vector<CheckedFile> files = check_files(paths, options.line_width, findings);
  require(!files.empty(), paths.front().string(), ": this is not a LabelMe file; ", mask_formats_read);
  if (source != paths.front()) note_unlabelled_photos(source, files, findings);
  MaskDataset dataset{options.classes};
  if (dataset.classes.empty()) dataset.classes = at_place([&] { return classes_in(files); }, source.string());

  std::map<Path, Path> files_by_photo;
  for (CheckedFile& file : files) {
    const auto [earlier, is_new] = files_by_photo.emplace(file.raw.photo.path.lexically_normal(), file.raw.file);
    require(is_new, earlier->second.string(), " and ", file.raw.file.string(), " both label ", earlier->first.string());
    ByValue<std::uint8_t> classes{};
    for (std::size_t value = 0; value < file.names.size(); ++value) {
      classes[value] = at_place([&] { return class_of(file.names[value], dataset.classes); }, file.raw.file.string());
    }
    dataset.photos.push_back(
        resolve_mask(std::move(file.raw), classes, dataset.classes.size(), options.stored_frame, findings));
  }
  return dataset;
}

}  // namespace pomona::labels::labelme
