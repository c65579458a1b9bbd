// Synthetic close-ups of guava trees with their masks, so that there is something to segment without a download.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <numbers>
#include <string>
#include <vector>

#include "pomona/core/random.hpp"
#include "pomona/data/brush.hpp"
#include "pomona/data/image_file.hpp"
#include "pomona/data/mask_file.hpp"

namespace pomona {
namespace guava_tree {

using brush::Colour;
using brush::down;
using brush::half_turn;
using brush::mix;
using brush::up;

enum Part : std::uint8_t { background, branch, fruit };

/// Paints from back to front, in units of a hundredth of the photo's mean side. Every choice comes from `random`, one
/// draw to a statement or brace list, as the order in which a call's arguments are evaluated differs between compilers.
class Painter {
 public:
  Painter(Extent size, Random random)
      : image_(Image::black(size)), mask_(Mask::filled(size)), unit_(std::sqrt(size.area()) / 100), random_(random) {
    daylight_ = random_.uniform(0.85, 1.15);
    bark_ = mix({116, 82, 54}, {158, 126, 94}, random_.uniform());

    paint_sky_and_soil();
    scatter_leaves(/*count=*/520, /*half_length=*/4.5, /*light=*/0.45);
    scatter_leaves(/*count=*/90, /*half_length=*/7, /*light=*/0.7);
    for (const double side : {0.28, 0.72}) {
      const Point root{size.width * (side + random_.uniform(-0.2, 0.2)), size.height + 2 * unit_};
      const double lean = random_.uniform(-0.6, 0.6);
      paint_branch(root, up + lean, unit_ * random_.uniform(2.6, 3.8));
    }
    for (const Point twig : twigs_) {
      if (random_.chance(0.3)) paint_leaf_pair(twig);
    }
    hang_fruit();
    scatter_leaves(/*count=*/12, /*half_length=*/9.5, /*light=*/1.05);
  }

  const Image& image() const { return image_; }
  const Mask& mask() const { return mask_; }

 private:
  template <class Depth, class Shader>
  void paint(Part part, const brush::Stroke& stroke, const Depth& depth, const Shader& shader) {
    brush::paint(image_, stroke, depth, [&](double along, double across) { return shader(along, across) * daylight_; });
    brush::label(mask_, stroke, depth, part);
  }

  void paint_sky_and_soil() {
    const double horizon = random_.uniform(0.4, 0.8);
    for (int y = 0; y < image_.height; ++y) {
      const double depth = y / (horizon * image_.height);
      const Colour colour = depth < 1 ? mix({176, 206, 236}, {72, 104, 62}, depth * 1.3)
                                      : mix({72, 104, 62}, {104, 92, 66}, 3 * (depth - 1));
      for (int x = 0; x < image_.width; ++x) brush::paint_pixel(image_, y, x, colour * daylight_);
    }
  }

  /// Wanders and tapers in short lengths, and now and then forks.
  void paint_branch(Point at, double angle, double half_width) {
    const double length = 4 * unit_;
    for (int lengths = 1; half_width > unit_; ++lengths, half_width *= 0.97) {
      const double shade = random_.uniform(0.95, 1.05);
      paint(branch, {at.moved(angle, length / 2), angle, length / 2 + 0.4 * half_width, half_width}, brush::bar,
            [&](double, double across) { return bark_ * (shade * (1.05 - 0.25 * across - 0.25 * across * across)); });
      at = at.moved(angle, length);
      angle += random_.uniform(-0.16, 0.16);
      if (half_width < 2.4 * unit_) twigs_.push_back(at);
      if (lengths % 6 != 0 || !random_.chance(0.7)) continue;
      const double side = random_.chance(0.5) ? 1 : -1;
      paint_branch(at, angle + side * random_.uniform(0.5, 1.0), 0.7 * half_width);
      angle -= 0.2 * side;
    }
    paint_leaf_pair(at);
  }

  void scatter_leaves(int count, double half_length, double light) {
    for (int leaf = 0; leaf < count; ++leaf) {
      const Point stalk{random_.uniform(0, image_.width), random_.uniform(0, image_.height)};
      paint_leaf(stalk, random_.uniform(0, 2 * half_turn), half_length, light);
    }
  }

  /// Guava leaves grow opposite one another.
  void paint_leaf_pair(Point stalk) {
    const double angle = random_.uniform(0, 2 * half_turn);
    for (const double side : {-1.1, 1.1}) paint_leaf(stalk, angle + side, /*half_length=*/7, /*light=*/0.95);
  }

  /// Folded along a pale midrib, with slanting veins.
  void paint_leaf(Point stalk, double angle, double half_length, double light) {
    const double reach = half_length * unit_ * random_.uniform(0.75, 1.2);
    const Colour green = mix({46, 108, 52}, {112, 160, 66}, random_.uniform()) * light;
    paint(background, {stalk.moved(angle, reach), angle, reach, 0.42 * reach}, brush::pointed,
          [&](double along, double across) {
            const double veins = 0.05 * std::sin(22 * (along - 0.35 * std::abs(across)));
            const double midrib = std::max(0.0, 0.35 - 3 * std::abs(across));
            return green * ((across > 0 ? 1.08 : 0.86) + 0.1 * along + veins + midrib);
          });
  }

  void hang_fruit() {
    std::erase_if(twigs_, [&](Point twig) {
      return !image_.size().contains(static_cast<int>(twig.y + 10 * unit_), static_cast<int>(twig.x));
    });
    for (int left = 3 + random_.below(4); left > 0 && !twigs_.empty(); --left) {
      const Point twig = twigs_[random_.below(static_cast<int>(twigs_.size()))];
      paint_fruit(twig);
      std::erase_if(twigs_, [&](Point other) { return twig.distance_to(other) < 12 * unit_; });
    }
  }

  /// A sphere lit from the upper left, ripening from green to yellow, with a stalk above and a dark calyx below.
  void paint_fruit(Point twig) {
    const double radius = unit_ * random_.uniform(5, 8);
    const double hang = down + random_.uniform(-0.4, 0.4);
    const Colour skin = mix({146, 192, 78}, {216, 218, 108}, random_.uniform());
    const Point centre = twig.moved(hang, 1.4 * radius);
    paint(background, {twig.moved(hang, 0.3 * radius), hang, 0.3 * radius, 0.5 * unit_}, brush::bar,
          [](double, double) {
            return Colour{96, 116, 56};
          });
    paint(fruit, {centre, 0, 0.95 * radius, radius}, brush::oval, [&](double x, double y) {
      const double lit = brush::light_on_sphere(x, y);
      return mix(skin * (0.55 + 0.5 * lit), {250, 252, 226}, 0.4 * std::pow(lit, 20));
    });
    paint(fruit, {centre.moved(hang, 0.75 * radius), hang, 0.11 * radius, 0.17 * radius}, brush::oval,
          [](double, double) {
            return Colour{66, 58, 34};
          });
  }

  Image image_;
  Mask mask_;
  double unit_;
  Random random_;
  double daylight_ = 1;
  Colour bark_;
  std::vector<Point> twigs_;  ///< Where leaves and fruit may grow.
};

}  // namespace guava_tree

/// Writes images/ and masks/ (background, branch, fruit) and returns `folder`. The scene scales with the photo.
inline Path draw_trees(const Path& folder, int photos, Extent size, std::uint64_t seed) {
  require(photos > 0 && std::min(size.width, size.height) >= 32, "trees need a photo of at least 32x32; got ", photos,
          " of ", size.width, 'x', size.height);
  for (int i = 0; i < photos; ++i) {
    const guava_tree::Painter tree(size, Random(seed).fork(i));
    const std::string stem = text("tree", std::setfill('0'), std::setw(4), i + 1);
    write_image(folder / "images" / (stem + ".jpg"), tree.image());
    write_mask(folder / "masks" / (stem + ".png"), tree.mask());
  }
  return folder;
}

}  // namespace pomona
