// The rules that hold for every format: bring each photo's labels upright, and repair or drop bad boxes.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "pomona/data/find_photos.hpp"
#include "pomona/data/image_header.hpp"
#include "pomona/data/labels/label_file.hpp"
#include "pomona/math/box_overlap.hpp"

namespace pomona::labels {

inline void require_labelled_size(const std::string& name, const ImageHeader& header, Extent labelled) {
  require(labelled == header.upright() || labelled == header.stored, name, " is ", header.upright().width, 'x',
          header.upright().height, " but was labelled at ", labelled.width, 'x', labelled.height);
}

/// Whether the labels were drawn on the stored pixels, by a program that ignored EXIF orientation.
inline bool is_in_stored_frame(const ListedPhoto& photo, const ImageHeader& header, const LoadOptions& options,
                               Findings& findings) {
  if (photo.declared_size) require_labelled_size(photo.name, header, *photo.declared_size);
  const bool fits_upright = photo.declared_size.value_or(header.upright()) == header.upright();
  const bool fits_stored = photo.declared_size.value_or(header.stored) == header.stored;
  if (!header.orientation.turns() || !fits_stored) return false;
  const bool stored = !fits_upright || options.stored_frame;
  findings.note(stored ? "photos whose labels were turned upright, by their EXIF orientation"
                       : "photos with an EXIF orientation, whose labels are assumed to be upright",
                photo.name);
  return stored;
}

inline ImageHeader header_of(const ListedPhoto& photo) {
  return photo.embedded ? *photo.embedded : read_image_header(photo.path);
}

/// In pixels, with its corners in order. A mark's coordinates are in units of `unit` pixels.
inline BasicBox<double> box_of(const Mark& mark, Extent unit, const LoadOptions& options) {
  const auto [left, right] = std::minmax({mark.box.x1 * unit.width, mark.box.x2 * unit.width});
  const auto [top, bottom] = std::minmax({mark.box.y1 * unit.height, mark.box.y2 * unit.height});
  if (mark.kind != Mark::Kind::point) return {left, top, right, bottom};
  require(options.point_box > 0 || options.bare_points,
          "points have no size: give the side of a fruit's box in pixels with --point-box");
  const double half = options.point_box > 0 ? options.point_box / 2 : 0.5;
  const double x = std::midpoint(left, right), y = std::midpoint(top, bottom);
  return {x - half, y - half, x + half, y + half};
}

inline std::vector<Object> resolve_objects(const ListedPhoto& photo, const ImageHeader& header,
                                           const LoadOptions& options, Findings& findings) {
  constexpr double rounding = 0.5;  // An overhang of fewer pixels is not worth a warning.
  const bool turn = is_in_stored_frame(photo, header, options, findings);
  const Extent size = header.upright();
  const Extent unit = !photo.in_fractions ? Extent{1, 1} : turn ? header.stored : size;
  std::vector<Object> objects;
  std::set<std::tuple<double, double, double, double, int, bool>> earlier;
  for (const Mark& mark : photo.marks) {
    const auto as_drawn = box_of(mark, unit, options);
    const auto drawn = turn ? header.orientation.upright(as_drawn, header.stored) : as_drawn;
    const auto box = math::clip<double>(drawn, size.width, size.height);
    if (mark.kind == Mark::Kind::line) {
      findings.note("lines left out, as they are not objects to count", photo.name);
    } else if (!(drawn.area() > 0)) {
      findings.note("objects dropped for having no area", photo.name);
    } else if (!(box.area() > 0)) {
      findings.note("objects dropped for lying outside the photo", photo.name);
    } else if (!earlier.emplace(drawn.x1, drawn.y1, drawn.x2, drawn.y2, mark.label, mark.crowd).second) {
      findings.note("repeated objects dropped", photo.name);
    } else {
      const double overhang = std::max(drawn.width() - box.width(), drawn.height() - box.height());
      if (mark.kind == Mark::Kind::region && overhang > rounding) {
        findings.note("boxes clipped to the photo", photo.name);
      } else if (mark.kind == Mark::Kind::point && options.point_box == 0) {
        findings.note("points with no size, which --point-box must give them for training", photo.name);
      }
      objects.push_back({box, mark.label, mark.crowd, mark.area > 0 ? mark.area : box.area()});
      if (mark.kind == Mark::Kind::point) objects.back().square = drawn.as<float>();
    }
  }
  return objects;
}

/// Scoring ignores an area one class at a time, so one that belongs to no class is repeated for each.
inline void share_ignored_areas(Dataset& dataset) {
  std::size_t copies = 0;
  for (Photo& photo : dataset.photos) {
    for (std::size_t i = 0; i < photo.objects.size(); ++i) {
      if (photo.objects[i].label != Mark::no_class) continue;
      require_at_most(copies += dataset.classes.size(), most_objects, "areas to ignore, counted once for each class");
      photo.objects[i].label = 0;
      for (Object copy = photo.objects[i]; ++copy.label < std::ssize(dataset.classes);) photo.objects.push_back(copy);
    }
  }
}

/// A photo that was loaded but never labelled looks just like one with no fruit.
inline void note_if_most_are_empty(const std::vector<Photo>& photos, Findings& findings) {
  const auto is_empty = [](const Photo& photo) { return photo.objects.empty(); };
  if (2 * std::ranges::count_if(photos, is_empty) <= std::ssize(photos)) return;
  for (const Photo& photo : photos) {
    if (is_empty(photo)) findings.note("most photos have no labels, and count as having no objects", photo.name);
  }
}

inline void note_alike_classes(const std::vector<std::string>& classes, Findings& findings) {
  const auto spelling = [](std::string name) {
    std::erase_if(name, [](char letter) { return letter == ' ' || letter == '.' || letter == '_' || letter == '-'; });
    return lower_case(name);
  };
  std::unordered_map<std::string, int> uses;
  for (const std::string& name : classes) ++uses[spelling(name)];
  for (const std::string& name : classes) {
    if (uses[spelling(name)] > 1) findings.note("classes kept apart, though only capitals or punctuation differ", name);
  }
}

/// `source` is the file or folder that the labels came from. Every photo has been found.
inline Dataset resolve(LabelFile file, const Path& source, const LoadOptions& options) {
  require(!file.photos.empty(), "the file lists no photos");
  Dataset dataset{.classes = std::move(file.classes), .class_ids = std::move(file.class_ids)};
  if (dataset.classes.empty()) dataset.classes.emplace_back(unnamed_class);
  std::unordered_set<std::string> paths;
  for (const ListedPhoto& photo : file.photos) {
    if (!paths.insert(photo.path.string()).second) file.findings.note("photos listed again", photo.name);
    const ImageHeader header = header_of(photo);
    const auto objects = [&] { return resolve_objects(photo, header, options, file.findings); };
    const bool has_own_file = !photo.label_file.empty() && photo.label_file != source;
    dataset.photos.push_back({photo.path, photo.name, header.upright(),
                              has_own_file ? at_place(objects, photo.label_file.string()) : objects(), photo.id,
                              photo.reader});
  }
  share_ignored_areas(dataset);
  note_alike_classes(dataset.classes, file.findings);
  note_if_most_are_empty(dataset.photos, file.findings);
  std::move(file.findings).hand_to(dataset, source);
  return dataset;
}

}  // namespace pomona::labels
