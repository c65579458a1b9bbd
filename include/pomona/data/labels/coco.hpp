// COCO JSON, as written by COCO itself, CVAT, Roboflow, Label Studio and VIA.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "pomona/data/labels/json.hpp"
#include "pomona/data/labels/label_file.hpp"
#include "pomona/data/labels/run_lengths.hpp"

namespace pomona::labels::coco {

inline bool recognises(const Json& root) {
  return member(root, "images").is_array() || member(root, "annotations").is_array();
}

inline Id read_id(const Json& object, std::string_view key) {
  const Json& id = member(object, key);
  if (id.is_string()) return id.get<std::string>();
  const bool is_whole = id.is_number() && std::trunc(id.get<double>()) == id.get<double>();
  if (!is_whole) refuse(id, key, "a whole number or text");
  return std::abs(id.get<double>()) < 0x1p63 ? Id(id.get<std::int64_t>()) : Id(id.dump());
}

/// One file may write the same id as 0 and as "0".
inline std::string spelling(const Id& id) {
  const auto* whole = std::get_if<std::int64_t>(&id);
  return whole != nullptr ? std::to_string(*whole) : std::get<std::string>(id);
}

/// From an id's spelling to the index of its photo or class.
using Indices = std::unordered_map<std::string, int>;

inline int look_up(const Indices& indices, const Json& annotation, std::string_view key) {
  const std::string id = spelling(read_id(annotation, key));
  const auto found = indices.find(id);
  require(found != indices.end(), key, " ", id, " is not declared");
  return found->second;
}

template <class Read>
void read_each(const Json& root, std::string_view key, const Read& read) {
  std::size_t index = 0;
  for (const Json& entry : list(root, key)) at_place([&] { read(entry); }, key, '[', index++, ']');
}

/// Roboflow lists the project's name as an unused category 0, the parent of the real ones. Null if there is none.
inline const Json* unused_parent(const Json& root) {
  const auto is_zero = [](const Json& id) { return id == 0 || id == "0"; };
  const Json& categories = list(root, "categories");
  const auto parent = std::ranges::find_if(categories, [&](const Json& entry) { return is_zero(member(entry, "id")); });
  if (parent == categories.end()) return nullptr;
  const std::string name = as_name(member(*parent, "name"));
  const auto is_child = [&](const Json& other) {
    return &other != &*parent && as_name(member(other, "supercategory")) == name;
  };
  const auto uses_it = [&](const Json& annotation) { return is_zero(member(annotation, "category_id")); };
  const bool is_unused = std::ranges::none_of(list(root, "annotations"), uses_it);
  return is_unused && std::ranges::any_of(categories, is_child) ? &*parent : nullptr;
}

/// Categories of the same name are one class.
inline Indices read_categories(const Json& root, LabelFile& file) {
  Indices labels;
  const Json* parent = unused_parent(root);
  read_each(root, "categories", [&](const Json& category) {
    const Id id = read_id(category, "id");
    const std::string name = as_name(member(category, "name"));
    require(!name.empty(), "the category has no name");
    if (&category == parent) return;
    const int label = file.label_of(name);
    if (label == std::ssize(file.class_ids)) file.class_ids.push_back(id);
    const int earlier = labels.emplace(spelling(id), label).first->second;
    require(earlier == label, "id ", spelling(id), " is given to both ", file.classes[earlier], " and ", name);
  });
  require(!file.classes.empty(), "'categories' lists no class");
  return labels;
}

inline Indices read_images(const Json& root, LabelFile& file) {
  Indices photos;
  read_each(root, "images", [&](const Json& image) {
    const Id id = read_id(image, "id");
    const std::string& name = string(image, "file_name");
    const auto [entry, is_new] = photos.emplace(spelling(id), static_cast<int>(file.photos.size()));
    if (is_new)
      file.photos.push_back({name, id, declared_size(number_or_zero(image, "width"), number_or_zero(image, "height"))});
    const std::string& earlier = file.photos[entry->second].name;
    require(earlier == name, "id ", entry->first, " is given to both ", earlier, " and ", name);
  });
  return photos;
}

inline Mark read_mask(const Json& mask) {
  const std::vector<double> size = numbers(mask, "size");
  require(size.size() == 2, "a mask's 'size' must be its height and width");
  const auto runs =
      member(mask, "counts").is_string() ? unpack_run_lengths(string(mask, "counts")) : numbers(mask, "counts");
  return {.box = run_length_bounds(runs, size[0])};
}

/// A list of polygons, or a single flat one: x, y, x, y...
inline Mark read_polygons(const Json& polygons) {
  std::vector<double> coordinates;
  const auto add = [&](const Json& polygon) {
    const std::vector<double> own = as_numbers(polygon, "segmentation");
    coordinates.insert(coordinates.end(), own.begin(), own.end());
  };
  if (polygons.front().is_array()) {
    std::ranges::for_each(polygons, add);
  } else {
    add(polygons);
  }
  return Mark::polygon(coordinates);
}

inline Mark read_shape(const Json& annotation) {
  if (!member(annotation, "bbox").empty()) {
    const std::vector<double> box = numbers(annotation, "bbox");
    require(box.size() == 4, "'bbox' must be 4 numbers (left, top, width, height), not ", box.size());
    return Mark::rectangle(box[0], box[1], box[2], box[3]);
  }
  if (member(annotation, "keypoints").size() == 3) {
    const std::vector<double> point = numbers(annotation, "keypoints");
    return Mark::point(point[0], point[1]);
  }
  const Json& segmentation = member(annotation, "segmentation");
  require(!segmentation.empty(), "there is no bbox, segmentation or single keypoint");
  return segmentation.is_object() ? read_mask(segmentation) : read_polygons(segmentation);
}

inline bool read_crowd(const Json& annotation) {
  const Json& flag = member(annotation, "iscrowd");
  return flag.is_boolean() ? flag.get<bool>() : number_or_zero(annotation, "iscrowd") != 0;
}

/// CVAT marks every brush mask as a crowd, and a file of nothing but areas to ignore cannot be what was meant.
inline void unmark_if_all_are_crowds(LabelFile& file) {
  const auto all_crowds = [](const ListedPhoto& photo) { return std::ranges::all_of(photo.marks, &Mark::crowd); };
  if (!std::ranges::all_of(file.photos, all_crowds)) return;
  for (ListedPhoto& photo : file.photos) {
    for (Mark& mark : photo.marks) {
      mark.crowd = false;
      file.findings.note("crowds read as single objects, because every annotation has iscrowd 1", photo.name);
    }
  }
}

inline LabelFile read(const Json& root) {
  LabelFile file;
  const Indices photos = read_images(root, file);
  const Indices labels = read_categories(root, file);
  read_each(root, "annotations", [&](const Json& annotation) {
    Mark mark = read_shape(annotation);
    mark.label = look_up(labels, annotation, "category_id");
    mark.crowd = read_crowd(annotation);
    mark.area = number_or_zero(annotation, "area");
    file.photos[look_up(photos, annotation, "image_id")].marks.push_back(mark);
  });
  unmark_if_all_are_crowds(file);
  return file;
}

}  // namespace pomona::labels::coco
