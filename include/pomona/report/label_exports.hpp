// Detections as VIA and LabelMe files, to correct by hand and train on. Each names its photos by their paths from it.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "pomona/core/box.hpp"
#include "pomona/core/shape.hpp"
#include "pomona/report/list_file.hpp"

namespace pomona {

struct ExportStyle {
  std::vector<std::string> classes;
  /// Centres instead of boxes.
  bool as_points = false;
};

/// The photo keeps its own name even if it is a link.
inline std::string path_from(const Path& label_file, const Path& photo) {
  const Path folder = relative(absolute(photo).parent_path(), absolute(label_file).parent_path());
  return (folder / photo.filename()).lexically_normal().generic_string();
}

/// A VIA 2 project. VIA works in whole pixels.
class ViaProject {
 public:
  ViaProject(const Path& path, ExportStyle style) : path_(path), style_(std::move(style)), records_(path, opening()) {}

  void add(const Path& photo, std::span<const Detection> detections) {
    Json regions = Json::array();
    for (const Detection& detection : detections) {
      regions.push_back({{"shape_attributes", shape(detection.box)},
                         {"region_attributes", {{"class", style_.classes.at(detection.label)}}}});
    }
    const std::string name = path_from(path_, photo);
    const std::uintmax_t bytes = file_size(photo);
    const Json record{{"filename", name}, {"size", bytes}, {"regions", regions}, {"file_attributes", Json::object()}};
    records_.add(json_line(text(name, bytes)) + ':' + json_line(record));
  }

  void finish() { records_.finish("}}"); }

 private:
  using Json = nlohmann::json;

  std::string opening() const {
    const std::string folder = (weakly_canonical(absolute(path_).parent_path()) / "").generic_string();
    const Json settings{{"core", {{"default_filepath", folder}}}, {"project", {{"name", "pomona"}}}};
    // A region that is added by hand gets the default class.
    const Json class_attribute{{"type", "text"}, {"description", ""}, {"default_value", style_.classes.at(0)}};
    const Json attributes{{"region", {{"class", class_attribute}}}, {"file", Json::object()}};
    return text(R"({"_via_settings":)", json_line(settings), R"(,"_via_attributes":)", json_line(attributes),
                R"(,"_via_img_metadata":{)");
  }

  Json shape(const Box& box) const {
    if (style_.as_points)
      return {{"name", "point"}, {"cx", std::lround(box.centre_x())}, {"cy", std::lround(box.centre_y())}};
    const long x = std::lround(box.x1), y = std::lround(box.y1);
    return {
        {"name", "rect"}, {"x", x}, {"y", y}, {"width", std::lround(box.x2) - x}, {"height", std::lround(box.y2) - y}};
  }

  Path path_;
  ExportStyle style_;
  ListFile records_;
};

/// `size` is the upright photo's.
inline void write_labelme(const Path& path, const Path& photo, Extent size, std::span<const Detection> detections,
                          const ExportStyle& style) {
  using Json = nlohmann::json;
  const auto point = [](double x, double y) { return Json{std::round(100 * x) / 100, std::round(100 * y) / 100}; };
  Json shapes = Json::array();
  for (const auto& [box, score, label, anchor] : detections) {
    const Json points = style.as_points ? Json::array({point(box.centre_x(), box.centre_y())})
                                        : Json::array({point(box.x1, box.y1), point(box.x2, box.y2)});
    shapes.push_back({{"label", style.classes.at(label)},
                      {"points", points},
                      {"group_id", nullptr},
                      {"shape_type", style.as_points ? "point" : "rectangle"},
                      {"flags", Json::object()}});
  }
  make_folder(path.parent_path());
  const Json file{{"version", "5.0.1"},      {"flags", Json::object()},
                  {"shapes", shapes},        {"imagePath", path_from(path, photo)},
                  {"imageData", nullptr},    {"imageHeight", size.height},
                  {"imageWidth", size.width}};
  write_file(path, json_line(file) + '\n');
}

}  // namespace pomona
