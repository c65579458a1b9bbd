// The VGG Image Annotator's JSON, versions 1 and 2: a map of photo records, bare or inside a project.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "pomona/data/labels/json.hpp"
#include "pomona/data/labels/label_file.hpp"

namespace pomona::labels::via {

inline bool is_project(const Json& root) { return root.contains("_via_img_metadata"); }

inline bool recognises(const Json& root) {
  const auto is_record = [](const Json& record) { return record.contains("filename") && record.contains("regions"); };
  return is_project(root) || (root.is_object() && std::ranges::any_of(root, is_record));
}

inline bool is_version_3(const Json& root) {
  return root.contains("project") && root.contains("file") && root.contains("metadata");
}

inline Mark ellipse(const Json& shape, double radius_x, double radius_y) {
  const double turn = number_or_zero(shape, "theta");
  const double half_width = std::hypot(radius_x * std::cos(turn), radius_y * std::sin(turn));
  const double half_height = std::hypot(radius_x * std::sin(turn), radius_y * std::cos(turn));
  return Mark::rectangle(number(shape, "cx") - half_width, number(shape, "cy") - half_height, 2 * half_width,
                         2 * half_height);
}

inline Mark read_shape(const Json& shape) {
  const std::string& name = string(shape, "name");
  if (name == "point") return Mark::point(number(shape, "cx"), number(shape, "cy"));
  if (name == "circle") return ellipse(shape, number(shape, "r"), number(shape, "r"));
  if (name == "ellipse") return ellipse(shape, number(shape, "rx"), number(shape, "ry"));
  if (name == "polygon") return Mark::polygon(numbers(shape, "all_points_x"), numbers(shape, "all_points_y"));
  if (name == "polyline") return Mark::line();
  if (name != "rect") refuse(member(shape, "name"), "name", "point, rect, circle, ellipse, polygon or polyline");
  return Mark::rectangle(number(shape, "x"), number(shape, "y"), number(shape, "width"), number(shape, "height"));
}

/// Version 2 has a list. Version 1 has the keys "0", "1"..., which sort as numbers when the shorter comes first.
inline std::vector<const Json*> regions_in_order(const Json& record) {
  const Json& regions = member(record, "regions");
  if (!regions.is_structured()) refuse(regions, "regions", "a list");
  std::multimap<std::size_t, const Json*> by_key_length;
  for (const auto& region : regions.items()) by_key_length.emplace(region.key().size(), &region.value());
  std::vector<const Json*> ordered;
  ordered.reserve(regions.size());
  for (const auto& [length, region] : by_key_length) ordered.push_back(region);
  return ordered;
}

/// VIA has no class field: the class is in whichever attribute the labeller made up. Until that is settled, a mark's
/// label stands for all of its attributes.
class Classes {
 public:
  /// A project holds the attributes' definitions.
  explicit Classes(Json definitions = {}) : definitions_(std::move(definitions)) {}

  Mark read_region(const Json& shape, const Json& attributes) {
    Mark mark = read_shape(shape);
    if (mark.kind == Mark::Kind::line) return mark;
    Attributes own;
    for (auto attribute = attributes.begin(); attributes.is_object() && attribute != attributes.end(); ++attribute) {
      std::string value = shown_value(attribute.key(), *attribute);
      if (!value.empty()) own.emplace(attribute.key(), std::move(value));
    }
    mark.label = labels_.try_emplace(std::move(own), static_cast<int>(labels_.size())).first->second;
    return mark;
  }

  void settle(LabelFile& file, const std::string& wanted) const {
    Values values;
    for (const auto& [attributes, label] : labels_) {
      for (const auto& [attribute, value] : attributes) values[attribute].insert(value);
    }
    if (wanted.empty() && values.size() > 1) {
      fail("several attributes could be the class; pick one with --class-attribute: ", describe(values));
    }
    if (!wanted.empty() && !labels_.empty() && !values.contains(wanted)) {
      fail("no region has the attribute '", wanted, "'; there are: ", values.empty() ? "none" : describe(values));
    }
    const std::string chosen = wanted.empty() && !values.empty() ? values.begin()->first : wanted;
    std::vector<std::string> names(labels_.size());
    for (const auto& [attributes, label] : labels_) {
      if (attributes.contains(chosen)) names[label] = attributes.at(chosen);
    }
    file.name_classes(names, chosen);
  }

 private:
  using Attributes = std::map<std::string, std::string>;
  using Values = std::map<std::string, std::set<std::string>>;

  /// Radio buttons and dropdowns save an option's id, whose name is in the project. Checkboxes give no name.
  std::string shown_value(const std::string& attribute, const Json& value) const {
    const std::string saved = as_name(value);
    const std::string shown = as_name(member(member(member(definitions_, attribute), "options"), saved));
    return shown.empty() ? saved : shown;
  }

  static std::string describe(const Values& values) {
    std::vector<std::string> descriptions;
    for (const auto& [attribute, own] : values) {
      descriptions.push_back(text(attribute, " (", first_few({own.begin(), own.end()}), ")"));
    }
    return comma_separated(descriptions);
  }

  Json definitions_;
  std::map<Attributes, int> labels_;
};

inline LabelFile read(const Json& root, std::string_view bytes, const LoadOptions& options) {
  const Json& records = is_project(root) ? member(root, "_via_img_metadata") : root;
  LabelFile file;
  Classes classes(member(member(root, "_via_attributes"), "region"));
  std::unordered_set<std::string> keys;
  for (const std::string& key : keys_in_file_order(bytes, is_project(root) ? 2 : 1)) {
    if (!records.contains(key)) continue;
    require(keys.insert(key).second, "the key ", key, " appears twice, so one of its records would be lost");
    const Json& record = member(records, key);
    ListedPhoto& photo =
        file.photos.emplace_back(ListedPhoto{at_place([&] { return string(record, "filename"); }, key)});
    for (const Json* region : at_place([&] { return regions_in_order(record); }, photo.name)) {
      const auto mark = [&] {
        return classes.read_region(member(*region, "shape_attributes"), member(*region, "region_attributes"));
      };
      photo.marks.push_back(at_place(mark, photo.name, ", region ", photo.marks.size() + 1));
    }
  }
  classes.settle(file, options.class_attribute);
  return file;
}

}  // namespace pomona::labels::via
