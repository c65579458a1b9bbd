// LabelMe's JSON, one file a photo, as the shapes that were drawn.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pomona/data/image_file.hpp"
#include "pomona/data/labels/base64.hpp"
#include "pomona/data/labels/json.hpp"
#include "pomona/data/labels/label_file.hpp"
#include "pomona/data/labels/locate_photo.hpp"
#include "pomona/data/mask_file.hpp"
#include "pomona/data/point.hpp"

namespace pomona::labels::labelme {

inline constexpr std::string_view ignore_label = "__ignore__";
inline constexpr std::string_view background_label = "_background_";
inline constexpr double farthest_coordinate = 1e9;

struct Shape {
  /// A circle has its centre and a point on its rim, and a patch its top left corner. Rectangles become polygons.
  enum class Kind { polygon, circle, line, point, patch };

  Kind kind = Kind::polygon;
  std::vector<Point> points;
  std::string patch;  ///< A PNG whose non-zero pixels are the shape.
  std::string label;
  std::string group;  ///< Empty for a shape that stands alone.
};

struct File {
  std::string photo_name;
  std::string embedded_photo;  ///< A JPEG or PNG, or empty.
  std::optional<Extent> declared_size;
  std::vector<Shape> shapes;
};

inline bool recognises(const Json& root) { return root.contains("shapes"); }

inline std::vector<Point> read_points(const Json& shape) {
  std::vector<Point> points;
  for (const Json& pair : list(shape, "points")) {
    const std::vector<double> xy = as_numbers(pair, "points");
    require(xy.size() == 2, "a point has 2 coordinates, not ", xy.size());
    require(std::max(std::abs(xy[0]), std::abs(xy[1])) <= farthest_coordinate, "the point (", xy[0], ", ", xy[1],
            ") is over the limit of ", farthest_coordinate, " pixels");
    points.push_back({xy[0], xy[1]});
  }
  return points;
}

/// The oldest files have only polygons, and no `shape_type`. X-AnyLabeling gives a rectangle all four corners.
inline Shape read_geometry(const Json& shape) {
  using enum Shape::Kind;
  const std::string type = member(shape, "shape_type").is_null() ? "polygon" : string(shape, "shape_type");
  std::vector<Point> points = read_points(shape);
  const bool has_four_corners = (type == "rectangle" || type == "oriented_rectangle") && points.size() == 4;
  if (type == "polygon" || has_four_corners) return {polygon, std::move(points)};
  if (type == "line" || type == "linestrip") return {line, std::move(points)};
  if (type == "point" || type == "points") return {point, std::move(points)};
  require(type == "circle" || type == "rectangle" || type == "mask", "cannot read a shape of type '", type, "' with ",
          points.size(), " points");
  require(points.size() == 2, "a ", type, " has 2 points, not ", points.size());
  const Point a = points[0], b = points[1];
  if (type == "circle") return {circle, {a, b}};
  if (type == "rectangle") return {polygon, {a, {b.x, a.y}, b, {a.x, b.y}}};
  return {patch, {{std::min(a.x, b.x), std::min(a.y, b.y)}}, decode_base64(string(shape, "mask"))};
}

inline Shape read_shape(const Json& entry) {
  Shape shape = read_geometry(entry);
  shape.label = as_name(member(entry, "label"));
  require(!shape.label.empty(), "it has no label");
  shape.group = as_name(member(entry, "group_id"));
  return shape;
}

inline File read(const Json& root) {
  File file{.declared_size = declared_size(number_or_zero(root, "imageWidth"), number_or_zero(root, "imageHeight"))};
  if (!member(root, "imageData").is_null()) file.embedded_photo = decode_base64(string(root, "imageData"));
  file.photo_name = as_name(member(root, "imagePath"));
  for (const Json& entry : list(root, "shapes")) {
    file.shapes.push_back(at_place([&] { return read_shape(entry); }, "shape ", file.shapes.size() + 1));
  }
  return file;
}

inline Json parse_file(const Path& path) {
  const std::string bytes = read_text(path);
  return at_place([&] { return parse_json(bytes, "LabelMe files are read as LabelMe saves them"); }, path.string());
}

inline Mask decode_patch(const Shape& shape) {
  return mask_file::as_mask(mask_file::decode(shape.patch, "'mask'"), "'mask'");
}

inline std::string read_embedded_photo(const Path& path) {
  const Json root = parse_file(path);
  return at_place([&] { return decode_base64(string(root, "imageData")); }, path.string());
}

/// An embedded photo is what the labeller saw, so it is preferred. It is read from the file each time that it is used.
inline ListedPhoto find_photo(const File& file, const Path& path, PhotoFinder& finder, Findings& findings) {
  if (file.embedded_photo.empty()) {
    const Path photo = locate_own_photo(path, file.photo_name, finder, findings);
    return {.name = photo.filename().string(), .declared_size = file.declared_size, .path = photo};
  }
  const std::string extension = file.embedded_photo.starts_with("\x89PNG") ? ".png" : ".jpg";
  return {.name = path.stem().string() + extension,
          .declared_size = file.declared_size,
          .path = path,
          .embedded = decode_image_header(file.embedded_photo, "'imageData'"),
          .reader = [path] { return decode_image(read_embedded_photo(path), path.string() + ": 'imageData'"); }};
}

}  // namespace pomona::labels::labelme
