// A synthetic orchard with point labels, so that there is something to train on without a download.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <string>
#include <vector>

#include "pomona/core/random.hpp"
#include "pomona/data/brush.hpp"
#include "pomona/data/image_file.hpp"

namespace pomona {
namespace orchard {

using brush::Colour;
using brush::half_turn;
using brush::mix;
using brush::up;

struct Apple {
  Point centre;
  double radius = 0;
};

/// Paints one tree from back to front. Every choice comes from `random`, one draw to a statement or brace list, as
/// the order in which a call's arguments are evaluated differs between compilers.
class Painter {
 public:
  Painter(Extent size, Random random)
      : image_(Image::black(size)), width_(size.width), height_(size.height), random_(random) {
    daylight_ = random_.uniform(0.85, 1.1);
    crown_ = {width_ * random_.uniform(0.42, 0.58), height_ * random_.uniform(0.38, 0.46)};

    paint_sky_and_grass();
    paint_foliage(/*pixels_per_leaf=*/70, /*light=*/0.55);
    paint_branch({crown_.x, height_ * 0.97}, up, height_ * 0.3, /*half_width=*/7);
    paint_foliage(/*pixels_per_leaf=*/260, /*light=*/0.9);
    if (!random_.chance(0.06)) hang_apples();
    for (const Apple& apple : apples_) paint_apple(apple);
    for (const Apple& apple : apples_) {
      if (random_.chance(0.4)) paint_leaf(beside(apple, 0.9), /*light=*/1.05);
    }
  }

  const Image& image() const { return image_; }
  const std::vector<Apple>& apples() const { return apples_; }

 private:
  Point in_crown(double spread) {
    const double angle = random_.uniform(0, 2 * half_turn);
    const double reach = spread * std::sqrt(random_.uniform());
    return {crown_.x + 0.56 * width_ * reach * std::cos(angle), crown_.y + 0.40 * height_ * reach * std::sin(angle)};
  }

  Point beside(const Apple& apple, double radii) {
    return apple.centre.moved(random_.uniform(0, 2 * half_turn), radii * apple.radius);
  }

  void paint_sky_and_grass() {
    const double horizon = height_ * random_.uniform(0.62, 0.74);
    const Colour zenith = mix({96, 156, 226}, {176, 196, 220}, random_.uniform());
    for (int y = 0; y < image_.height; ++y) {
      const Colour colour = y < horizon ? mix(zenith, {222, 234, 240}, y / horizon)
                                        : mix({150, 176, 96}, {78, 120, 48}, (y - horizon) / (height_ - horizon));
      for (int x = 0; x < image_.width; ++x) brush::paint_pixel(image_, y, x, colour * daylight_);
    }
    for (int blade = 0; blade < width_ * (height_ - horizon) / 30; ++blade) {
      const Point root{random_.uniform(0, width_), random_.uniform(horizon, height_)};
      const double nearness = (root.y - horizon) / (height_ - horizon);
      const Colour green = mix({70, 112, 44}, {164, 186, 92}, random_.uniform()) * daylight_;
      brush::paint(image_, {root, up + random_.uniform(-0.4, 0.4), 2 + 5 * nearness, 0.8}, brush::pointed,
                   [&](double, double) { return green; });
    }
  }

  void paint_branch(Point start, double angle, double length, double half_width) {
    brush::paint(image_, {start.moved(angle, length / 2), angle, (length + half_width) / 2, half_width}, brush::bar,
                 [&](double, double across) {
                   return Colour{104, 76, 52} * (daylight_ * (0.9 - 0.3 * across));
                 });
    if (half_width < 1.5) return;
    for (const double side : {-1, 1}) {
      const double turn = side * random_.uniform(0.25, 0.8);
      paint_branch(start.moved(angle, length), angle + turn, length * random_.uniform(0.6, 0.8), half_width * 0.62);
    }
  }

  void paint_foliage(double pixels_per_leaf, double light) {
    for (int leaf = 0; leaf < width_ * height_ / pixels_per_leaf; ++leaf) paint_leaf(in_crown(1), light);
  }

  /// Folded along its midrib, so one half is lighter.
  void paint_leaf(Point centre, double light) {
    const double half_length = random_.uniform(8, 13);
    const Colour green = mix({44, 104, 44}, {122, 168, 62}, random_.uniform()) * (light * daylight_);
    brush::paint(image_, {centre, random_.uniform(0, 2 * half_turn), half_length, 0.45 * half_length}, brush::pointed,
                 [&](double along, double across) { return green * ((across > 0 ? 1.1 : 0.88) + 0.1 * along); });
  }

  /// Some hang against the one before; none is cut by the frame or hidden by another.
  void hang_apples() {
    const double tries = width_ * height_ / 4000 * random_.uniform(0.4, 1.2);
    for (int i = 0; i < tries; ++i) {
      const double radius = random_.uniform(11, 16);
      const bool touches = !apples_.empty() && random_.chance(0.25);
      const Point at = touches ? beside(apples_.back(), 0.9 * (1 + radius / apples_.back().radius)) : in_crown(0.9);
      const auto is_too_near = [&](const Apple& other) {
        return at.distance_to(other.centre) < 0.85 * (radius + other.radius);
      };
      const bool is_in_frame = std::min({at.x, at.y, width_ - at.x, height_ - at.y}) >= radius;
      if (is_in_frame && std::ranges::none_of(apples_, is_too_near)) apples_.push_back({at, radius});
    }
  }

  /// A sphere lit from the upper left, blushing from yellow to red, with a glint and a stalk.
  void paint_apple(const Apple& apple) {
    const double ripeness = random_.chance(0.25) ? random_.uniform(0, 0.4) : random_.uniform(0.75, 1.3);
    const double blush = random_.uniform(-0.35, 0.35);
    const double tilt = random_.uniform(-0.35, 0.35);
    brush::paint(image_, {apple.centre, tilt, apple.radius, 0.95 * apple.radius}, brush::oval, [&](double x, double y) {
      const double lit = brush::light_on_sphere(x, y);
      const double dimple = std::max(0.0, 1 - 9 * x * x - 36 * (y + 0.72) * (y + 0.72));
      const Colour skin = mix({232, 208, 76}, {212, 34, 38}, ripeness + blush * x + 0.2 * y);
      return mix(skin * (0.5 + 0.55 * lit - 0.45 * dimple), {255, 246, 236}, 0.6 * std::pow(lit, 40)) * daylight_;
    });
    brush::paint(image_, {apple.centre.moved(up + tilt, 0.9 * apple.radius), up + 2 * tilt, 0.25 * apple.radius, 0.8},
                 brush::bar, [](double, double) {
                   return Colour{70, 48, 28};
                 });
  }

  Image image_;
  double width_;
  double height_;
  Random random_;
  double daylight_ = 1;
  Point crown_;
  std::vector<Apple> apples_;
};

inline std::string via_record(const Path& photo, const std::vector<Apple>& apples) {
  std::string regions;
  for (const Apple& apple : apples) {
    regions += text(regions.empty() ? "" : ",", "\n  ", R"({"shape_attributes": {"name": "point", "cx": )",
                    std::lround(apple.centre.x), R"(, "cy": )", std::lround(apple.centre.y),
                    R"(}, "region_attributes": {"fruit": "apple"}})");
  }
  const std::string name = photo.filename().string();
  const std::uintmax_t bytes = std::filesystem::file_size(photo);
  return text('"', name, bytes, R"(": {"filename": ")", name, R"(", "size": )", bytes,
              R"(, "file_attributes": {}, "regions": [)", regions, "]}");
}

}  // namespace orchard

/// Writes JPEGs of apple trees and a VIA file of the apples' centres, and returns that file's path. Apples are 22 to
/// 32 pixels across at any photo size.
inline Path draw_orchard(const Path& folder, int photos, Extent size, std::uint64_t seed) {
  require(photos > 0 && std::min(size.width, size.height) >= 64, "an orchard needs a photo of at least 64x64; got ",
          photos, " of ", size.width, 'x', size.height);
  std::string records;
  for (int i = 0; i < photos; ++i) {
    const orchard::Painter tree(size, Random(seed).fork(i));
    const Path photo = folder / text("tree", std::setfill('0'), std::setw(4), i + 1, ".jpg");
    write_image(photo, tree.image());
    records += (i == 0 ? "" : ",\n") + orchard::via_record(photo, tree.apples());
  }
  Path labels = folder / "via.json";
  write_file(labels, "{\n" + records + "\n}\n");
  return labels;
}

}  // namespace pomona
