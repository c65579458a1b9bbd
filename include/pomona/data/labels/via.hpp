// The VGG Image Annotator's JSON, versions 1 and 2: a map of photo records, bare or inside a project.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/data/labels/json.hpp"
#include "pomona/data/labels/label_file.hpp"

namespace pomona::labels::via {

/// The class of regions that have no attributes.
inline constexpr std::string_view unnamed_class = "fruit";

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
  if (name == "polyline") return {Mark::Kind::line};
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

/// VIA has no class field: the class is in whichever attribute the labeller made up.
class Classes {
 public:
  explicit Classes(const Json& root) : definitions_(member(member(root, "_via_attributes"), "region")) {}

  void see(const Json& attributes) {
    for (const auto& attribute : attributes.items()) {
      const std::string name = shown_value(attributes, attribute.key());
      if (!name.empty()) values_[attribute.key()].insert(name);
    }
  }

  /// Settles on an attribute once all regions are seen, and returns its values, sorted.
  const std::vector<std::string>& choose(const std::string& wanted) {
    if (values_.empty() && wanted.empty()) return names_ = {std::string(unnamed_class)};
    require(!wanted.empty() || values_.size() == 1,
            "several attributes could be the class; pick one with --class-attribute: ", describe_attributes());
    attribute_ = wanted.empty() ? values_.begin()->first : wanted;
    require(values_.contains(attribute_), "no region has the attribute '", attribute_,
            "'; there are: ", values_.empty() ? "none" : describe_attributes());
    return names_ = {values_[attribute_].begin(), values_[attribute_].end()};
  }

  /// A region whose attribute was left blank is only unambiguous when there is one class.
  int label(const Json& attributes, const std::string& photo, Findings& findings) const {
    if (values_.empty()) return 0;
    const std::string name = shown_value(attributes, attribute_);
    if (!name.empty()) return static_cast<int>(std::ranges::lower_bound(names_, name) - names_.begin());
    require(names_.size() == 1, photo, ": a region has no '", attribute_, "', so its class is unknown");
    findings.note(text("regions with no '", attribute_, "', read as ", names_[0]), photo);
    return 0;
  }

 private:
  /// Radio buttons and dropdowns save an option's id, whose name is in the project. Checkboxes give no name.
  std::string shown_value(const Json& attributes, const std::string& attribute) const {
    const std::string saved = as_name(member(attributes, attribute));
    const std::string shown = as_name(member(member(member(definitions_, attribute), "options"), saved));
    return shown.empty() ? saved : shown;
  }

  std::string describe_attributes() const {
    constexpr std::size_t values_shown = 5;
    std::vector<std::string> descriptions;
    for (const auto& [attribute, values] : values_) {
      std::vector<std::string> shown(values.begin(), values.end());
      shown.resize(std::min(shown.size(), values_shown));
      descriptions.push_back(
          text(attribute, " (", comma_separated(shown), values.size() > values_shown ? ", ...)" : ")"));
    }
    return comma_separated(descriptions);
  }

  const Json& definitions_;
  std::map<std::string, std::set<std::string>> values_;
  std::string attribute_;
  std::vector<std::string> names_;
};

inline LabelFile read(const Json& root, std::string_view bytes, const LoadOptions& options) {
  const Json& records = is_project(root) ? member(root, "_via_img_metadata") : root;
  LabelFile file;
  Classes classes(root);
  std::vector<const Json*> attributes;  // Of every mark, in order.
  for (const std::string& key : keys_in_file_order(bytes, is_project(root) ? 2 : 1)) {
    if (!records.contains(key)) continue;
    const Json& record = member(records, key);
    ListedPhoto& photo =
        file.photos.emplace_back(ListedPhoto{at_place([&] { return string(record, "filename"); }, key)});
    for (const Json* region : at_place([&] { return regions_in_order(record); }, photo.name)) {
      const auto shape = [&] { return read_shape(member(*region, "shape_attributes")); };
      photo.marks.push_back(at_place(shape, photo.name, ", region ", photo.marks.size() + 1));
      attributes.push_back(&member(*region, "region_attributes"));
      if (photo.marks.back().kind != Mark::Kind::line) classes.see(*attributes.back());
    }
  }

  file.classes = classes.choose(options.class_attribute);
  auto next = attributes.begin();
  for (ListedPhoto& photo : file.photos) {
    for (Mark& mark : photo.marks) {
      const Json& own = **next++;
      if (mark.kind != Mark::Kind::line) mark.label = classes.label(own, photo.name, file.findings);
    }
  }
  return file;
}

}  // namespace pomona::labels::via
