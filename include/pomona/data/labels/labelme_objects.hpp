// A LabelMe file as objects to detect.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "pomona/data/labels/labelme.hpp"

namespace pomona::labels::labelme {

inline BasicBox<double> around(const BasicBox<double>& a, const BasicBox<double>& b) {
  return {std::min(a.x1, b.x1), std::min(a.y1, b.y1), std::max(a.x2, b.x2), std::max(a.y2, b.y2)};
}

inline Mark patch_mark(const Shape& shape) {
  const Mask patch = decode_patch(shape);
  Rectangle set{patch.width, patch.height, 0, 0};
  for (int y = 0; y < patch.height; ++y) {
    for (int x = 0; x < patch.width; ++x) {
      if (*patch.pixel(y, x) != 0)
        set = {std::min(set.left, x), std::min(set.top, y), std::max(set.right, x + 1), y + 1};
    }
  }
  if (set.empty()) return {};
  return Mark::rectangle(std::floor(shape.points[0].x) + set.left, std::floor(shape.points[0].y) + set.top,
                         set.right - set.left, set.bottom - set.top);
}

/// One, except for a shape that holds several points.
inline std::vector<Mark> marks_of(const Shape& shape) {
  const std::vector<Point>& points = shape.points;
  switch (shape.kind) {
    case Shape::Kind::line: return {Mark::line()};
    case Shape::Kind::patch: return {patch_mark(shape)};
    case Shape::Kind::circle: {
      const double radius = points[0].distance_to(points[1]);
      return {Mark::rectangle(points[0].x - radius, points[0].y - radius, 2 * radius, 2 * radius)};
    }
    case Shape::Kind::polygon: {
      std::vector<double> coordinates;
      for (const Point corner : points) coordinates.insert(coordinates.end(), {corner.x, corner.y});
      return {Mark::polygon(coordinates)};
    }
    case Shape::Kind::point: break;
  }
  std::vector<Mark> marks;
  for (const Point point : points) marks.push_back(Mark::point(point.x, point.y));
  return marks;
}

/// Shapes with one label and one `group_id` are one object, such as a fruit that a twig cuts in two.
class Groups {
 public:
  explicit Groups(std::vector<Mark>& marks) : marks_(marks) {}

  void add(const Mark& mark, const std::string& group) {
    const bool is_drawn = mark.kind == Mark::Kind::point || mark.box.area() > 0;
    if (!group.empty() && is_drawn && mark.label != Mark::no_class) {
      const auto [entry, is_new] = first_marks_.try_emplace({mark.label, group}, marks_.size());
      if (!is_new) return join(marks_[entry->second], mark);
    }
    marks_.push_back(mark);
  }

 private:
  static void join(Mark& whole, const Mark& piece) {
    whole.box = around(whole.box, piece.box);
    if (piece.kind == Mark::Kind::region) whole.kind = piece.kind;
  }

  std::vector<Mark>& marks_;
  std::map<std::pair<int, std::string>, std::size_t> first_marks_;
};

inline LabelFile read_objects(const Json& root, const Path& path, PhotoFinder& finder) {
  const File drawn = read(root);
  LabelFile file;
  ListedPhoto& photo = file.photos.emplace_back(find_photo(drawn, path, finder, file.findings));
  Groups groups(photo.marks);
  for (std::size_t i = 0; i < drawn.shapes.size(); ++i) {
    const Shape& shape = drawn.shapes[i];
    if (shape.label == background_label) {
      file.findings.note("shapes left out, as _background_ is not a class", photo.name);
      continue;
    }
    for (Mark mark : at_place([&] { return marks_of(shape); }, "shape ", i + 1)) {
      mark.crowd = shape.label == ignore_label;
      mark.label = mark.crowd || mark.kind == Mark::Kind::line ? Mark::no_class : file.label_of(shape.label);
      groups.add(mark, shape.group);
    }
  }
  file.sort_classes();
  return file;
}

}  // namespace pomona::labels::labelme
