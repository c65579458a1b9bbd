// The rules that hold for every format: find each photo, bring its labels upright, and repair or drop bad boxes.
#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "pomona/data/image_header.hpp"
#include "pomona/data/labels/label_file.hpp"
#include "pomona/data/labels/locate_photo.hpp"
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

inline BasicBox<double> box_of(const Mark& mark, const LoadOptions& options) {
  const auto [left, right] = std::minmax(mark.box.x1, mark.box.x2);
  const auto [top, bottom] = std::minmax(mark.box.y1, mark.box.y2);
  if (mark.kind != Mark::Kind::point) return {left, top, right, bottom};
  require(options.point_box > 0, "points have no size: give the side of a fruit's box in pixels with --point-box");
  const double half = options.point_box / 2;
  return {left - half, top - half, right + half, bottom + half};
}

inline std::vector<Object> resolve_objects(const ListedPhoto& photo, const ImageHeader& header,
                                           const LoadOptions& options, Findings& findings) {
  constexpr double rounding = 0.5;  // An overhang of fewer pixels is not worth a warning.
  const bool turn = is_in_stored_frame(photo, header, options, findings);
  const Extent size = header.upright();
  std::vector<Object> objects;
  std::set<std::tuple<double, double, double, double, int, bool>> earlier;
  for (const Mark& mark : photo.marks) {
    const auto drawn = turn ? header.orientation.upright(box_of(mark, options), header.stored) : box_of(mark, options);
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
      if (mark.kind == Mark::Kind::region && overhang > rounding)
        findings.note("boxes clipped to the photo", photo.name);
      objects.push_back({box, mark.label, mark.crowd, mark.area > 0 ? mark.area : box.area()});
    }
  }
  return objects;
}

/// A photo that was loaded but never labelled looks just like one with no fruit.
inline void note_if_most_are_empty(const std::vector<Photo>& photos, Findings& findings) {
  const auto is_empty = [](const Photo& photo) { return photo.objects.empty(); };
  if (2 * std::ranges::count_if(photos, is_empty) <= std::ssize(photos)) return;
  for (const Photo& photo : photos) {
    if (is_empty(photo)) findings.note("most photos have no labels, and count as having no objects", photo.name);
  }
}

inline Dataset resolve(LabelFile file, const Path& path, const LoadOptions& options) {
  require(!file.photos.empty(), "the file lists no photos");
  Dataset dataset{.classes = std::move(file.classes), .class_ids = std::move(file.class_ids)};
  std::unordered_map<std::string, std::string> names_by_path;
  for (const ListedPhoto& photo : file.photos) {
    const Path photo_path = locate_photo(path.parent_path(), photo.name);
    const auto [earlier, is_new] = names_by_path.emplace(photo_path.string(), photo.name);
    require(earlier->second == photo.name, earlier->second, " and ", photo.name, " both lead to ", earlier->first);
    if (!is_new) file.findings.note("photos listed again", photo.name);
    const ImageHeader header = read_image_header(photo_path);
    dataset.photos.push_back(
        {photo_path, photo.name, header.upright(), resolve_objects(photo, header, options, file.findings), photo.id});
  }
  note_if_most_are_empty(dataset.photos, file.findings);
  dataset.warnings = file.findings.warnings(path);
  return dataset;
}

}  // namespace pomona::labels
