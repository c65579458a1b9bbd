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

#include "pomona/data/image_file.hpp"
#include "pomona/data/labels/labelme.hpp"
#include "pomona/data/labels/raw_mask.hpp"
#include "pomona/data/mask_file.hpp"
#include "pomona/data/rasterise.hpp"

namespace pomona::labels::labelme {

inline Json parse_file(const Path& path) {
  const std::string bytes = read_file(path, most_label_bytes);
  return at_place([&] { return parse_json(bytes, "LabelMe files are read as LabelMe saves them"); }, path.string());
}

inline void paint(MaskPen& pen, const Shape& shape, double line_width) {
  const std::vector<Point>& points = shape.points;
  switch (shape.kind) {
    case Shape::Kind::polygon: return pen.polygon(points);
    case Shape::Kind::circle: return pen.disc(points[0], points[0].distance_to(points[1]));
    case Shape::Kind::patch:
      return pen.patch(mask_file::as_mask(mask_file::decode(shape.patch, "'mask'"), "'mask'"), points[0]);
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
    at_place([&] { paint(pen, shapes[i], line_width); }, "shape ", i + 1);
    if (!pen.has_painted()) ++painting.blank_shapes;
    if (pen.has_painted() && value == painting.names.size()) painting.names.push_back(shapes[i].label);
  }
  return painting;
}

/// An embedded photo is what the labeller saw, so it is preferred. It is read from the file each time that it is used.
inline RawMask with_photo(const Path& path, const File& file) {
  if (file.embedded_photo.empty()) {
    const Path photo = locate_photo(path.parent_path(), file.photo_name);
    return {path,
            {.path = photo, .name = photo.filename().string(), .photo_reader = [=] { return read_image(photo); }},
            read_image_header(photo)};
  }
  const auto read_embedded = [path] {
    const Json root = parse_file(path);
    return at_place([&] { return decode_image(read(root).embedded_photo, "'imageData'"); }, path.string());
  };
  return {path,
          {.path = path, .name = path.filename().string(), .photo_reader = read_embedded},
          decode_image_header(file.embedded_photo, "'imageData'")};
}

struct CheckedFile {
  RawMask raw;
  std::vector<std::string> names;
  int blank_shapes = 0;
};

inline CheckedFile check_file(const Path& path, File file, double line_width) {
  RawMask raw = with_photo(path, file);
  const Extent size = file.declared_size.value_or(raw.header.upright());
  require_labelled_size(raw.photo.name, raw.header, size);
  Painting painting = paint(file.shapes, size, line_width);
  raw.measure(painting.mask);
  raw.photo.mask_reader = [shapes = std::move(file.shapes), size, line_width] {
    return paint(shapes, size, line_width).mask;
  };
  return {std::move(raw), std::move(painting.names), painting.blank_shapes};
}

/// Other JSON files among them are passed over.
inline std::vector<CheckedFile> check_files(const std::vector<Path>& paths, double line_width, Findings& findings) {
  std::vector<std::optional<CheckedFile>> checked =
      check_in_parallel(paths, [&](const Path& path) -> std::optional<CheckedFile> {
        const Json root = parse_file(path);
        if (!recognises(root)) return std::nullopt;
        return at_place([&] { return check_file(path, read(root), line_width); }, path.string());
      });
  std::vector<CheckedFile> files;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string name = paths[i].filename().string();
    if (!checked[i]) {
      findings.note("JSON files passed over, as they are not LabelMe's", name);
      continue;
    }
    for (int shape = 0; shape < checked[i]->blank_shapes; ++shape) {
      findings.note("shapes dropped, as they are points, have no area or lie outside the photo", name);
    }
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
    dataset.photos.push_back(resolve_mask(std::move(file.raw), classes, dataset.classes.size(), findings));
  }
  return dataset;
}

}  // namespace pomona::labels::labelme
