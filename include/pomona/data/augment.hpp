// Random changes to a training image, which its boxes or its mask follow. All moves are one resampling pass, and all
// colour changes are one matrix.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "pomona/core/box.hpp"
#include "pomona/core/error.hpp"
#include "pomona/core/random.hpp"
#include "pomona/data/resize.hpp"
#include "pomona/data/warp.hpp"
#include "pomona/math/box_overlap.hpp"

namespace pomona {

struct Augmentation {
  double flip = 0;      ///< The probability of a left-right mirror.
  double zoom = 1;      ///< The scale is log-uniform in [1/zoom, zoom].
  double shift = 0;     ///< The largest further move, as a fraction of the side.
  double colour = 0;    ///< Brightness, contrast and saturation are each multiplied by a factor within 1 +- colour.
  double rotation = 0;  ///< The largest turn either way, in degrees. For masks only.
  double mosaic = 0;    ///< The probability that four photos share the image. Masks ignore it.
  /// The probability of no zoom. Resampling smooths a photo, and a model that sees only smooth ones fails on sharp
  /// ones.
  double unzoomed = 0;
  double least_visible = 0.25;  ///< A box is dropped when less than this share of it shows.

  void fields(auto&& visit) {
    visit("flip", flip);
    visit("zoom", zoom);
    visit("shift", shift);
    visit("colour", colour);
    visit("rotation", rotation);
    visit("mosaic", mosaic);
    visit("unzoomed", unzoomed);
    visit("least_visible", least_visible);
  }
};

/// A labelled photo, of which only the part that shows need be read.
struct Scene {
  Extent size;
  std::function<Image(Rectangle)> read;
  std::vector<Target> targets;
  /// Objects that were labelled by a point, each as the whole square around it.
  std::vector<Target> points;
};

struct LabelledImage {
  Image image;
  std::vector<Target> targets;
};

namespace augmenting {

/// ImageNet's mean, which normalises to zero like the padding.
inline constexpr Rgb canvas_colour{124, 116, 104};
/// Hue tells ripe fruit from leaves, so it turns by only this many radians at full strength.
inline constexpr double largest_hue_turn = 0.3;

inline void require_valid(const Augmentation& augmentation) {
  const auto [flip, zoom, shift, colour, rotation, mosaic, unzoomed, least_visible] = augmentation;
  const auto is_fraction = [](double value) { return value >= 0 && value <= 1; };
  require(is_fraction(flip) && is_fraction(shift) && is_fraction(colour) && zoom >= 1 && zoom <= 16,
          "augmentation needs flip, shift and colour from 0 to 1 and zoom from 1 to 16; got flip ", flip, ", shift ",
          shift, ", colour ", colour, " and zoom ", zoom);
  require(rotation >= 0 && rotation <= 180, "augmentation needs a rotation from 0 to 180 degrees; got ", rotation);
  require(is_fraction(mosaic) && is_fraction(unzoomed) && least_visible > 0 && least_visible <= 1,
          "augmentation needs mosaic and unzoomed from 0 to 1, and least_visible above 0 and up to 1; got ", mosaic,
          ", ", unzoomed, " and ", least_visible);
}

inline Image blank_canvas(Extent size) {
  Image canvas = Image::black(size);
  fill(canvas, {0, 0, size.width, size.height}, canvas_colour);
  return canvas;
}

/// Where the scaled and perhaps mirrored image lies on its canvas. It may overhang.
struct Placement {
  bool mirrored = false;
  Extent size;
  int top = 0;
  int left = 0;

  Rectangle seen_on(Extent canvas) const {
    return Rectangle{left, top, left + size.width, top + size.height}.within(canvas);
  }

  BasicBox<double> of(BasicBox<double> box, Extent image) const {
    const double width = image.width, height = image.height;
    const auto x = [&](double old) { return left + old * (size.width / width); };
    const auto y = [&](double old) { return top + old * (size.height / height); };
    if (mirrored) box = {width - box.x2, box.y1, width - box.x1, box.y2};
    return {x(box.x1), y(box.y1), x(box.x2), y(box.y2)};
  }
};

inline Placement draw_placement(Extent image, Extent canvas, const Augmentation& augmentation, Random random) {
  const bool mirrored = random.chance(augmentation.flip);
  const double zoom = random.fork("plain").chance(augmentation.unzoomed) ? 1 : augmentation.zoom;
  const double scale = std::pow(zoom, random.uniform(-1, 1));
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  const auto start = [&](int side, int room) {
    const double free_play = random.uniform() * (room - scaled(side));
    return static_cast<int>(std::lround(free_play + random.uniform(-1, 1) * augmentation.shift * room));
  };
  return {mirrored,
          {scaled(image.height), scaled(image.width)},
          start(image.height, canvas.height),
          start(image.width, canvas.width)};
}

/// A point marks the middle of what shows, so near the photo's edge its object is smaller than its square.
inline BasicBox<double> marked_object(const BasicBox<double>& square, Extent photo) {
  const double x = std::clamp(square.centre_x(), 0.5, photo.width - 0.5);
  const double y = std::clamp(square.centre_y(), 0.5, photo.height - 0.5);
  const double across = std::min({square.width() / 2, x, photo.width - x});
  const double down = std::min({square.height() / 2, y, photo.height - y});
  return {x - across, y - down, x + across, y + down};
}

/// A point gets the label that it would have got on the new image: a square of the same size, around the middle of
/// what still shows. Zoomed and cut like a box, it would teach shapes that no real label has.
inline std::vector<Target> place(const Scene& scene, Extent canvas, const Placement& placement, double least_visible) {
  const auto clipped = [&](const BasicBox<double>& box) {
    return math::clip<double>(box, canvas.width, canvas.height);
  };
  const auto shows = [&](const BasicBox<double>& box) { return clipped(box).area() >= least_visible * box.area(); };
  std::vector<Target> kept;
  for (const Target& target : scene.targets) {
    const BasicBox<double> box = placement.of(target.box.as<double>(), scene.size);
    if (shows(box)) kept.push_back({clipped(box).as<float>(), target.label});
  }
  for (const Target& point : scene.points) {
    const BasicBox<double> square = point.box.as<double>(), zoomed = placement.of(square, scene.size);
    const BasicBox<double> object = placement.of(marked_object(square, scene.size), scene.size);
    if (!shows(object)) continue;
    const double x = zoomed.centre_x() + clipped(object).centre_x() - object.centre_x(), across = square.width() / 2;
    const double y = zoomed.centre_y() + clipped(object).centre_y() - object.centre_y(), down = square.height() / 2;
    const BasicBox<double> box = clipped({x - across, y - down, x + across, y + down});
    if (box.area() > 0) kept.push_back({box.as<float>(), point.label});
  }
  return kept;
}

/// Places both, then turns them by `angle` radians about the middle of what the canvas shows of them.
inline void place(Image& image, Mask& mask, Extent canvas, const Placement& placement, double angle) {
  const Rectangle seen = placement.seen_on(canvas);
  const Point pivot{(seen.left + seen.right) / 2.0, (seen.top + seen.bottom) / 2.0};
  const double cos = std::cos(angle), sin = std::sin(angle);
  const auto source_of = [&](Point point) {
    const double dx = point.x - pivot.x, dy = point.y - pivot.y;
    const double x = (pivot.x + dx * cos + dy * sin - placement.left) * image.width / placement.size.width;
    const double y = (pivot.y + dy * cos - dx * sin - placement.top) * image.height / placement.size.height;
    return Point{placement.mirrored ? image.width - x : x, y};
  };
  Image image_canvas = blank_canvas(canvas);
  Mask mask_canvas = Mask::filled(canvas, Mask::ignored);
  warping::warp(image, mask, source_of, image_canvas, mask_canvas);
  image = std::move(image_canvas);
  mask = std::move(mask_canvas);
}

/// Each channel becomes a weighted sum of red, green and blue, plus an offset.
struct ColourMap {
  std::array<std::array<float, 3>, 3> weights{};
  float offset = 0;
};

/// Keeps a pixel's grey, scales and turns its difference from grey, then stretches about mid-grey and brightens.
inline ColourMap draw_colour_map(double strength, Random random) {
  const auto factor = [&] { return 1 + random.uniform(-strength, strength); };
  const double brightness = factor();
  const double contrast = factor();
  const double saturation = factor();
  const double hue = random.uniform(-strength, strength) * largest_hue_turn;
  ColourMap map{.offset = static_cast<float>(brightness * (1 - contrast) * 127.5)};
  for (int to = 0; to < 3; ++to) {
    for (int from = 0; from < 3; ++from) {
      const double chroma = 2 * std::cos(hue + (from - to) * 2 * std::numbers::pi / 3);
      map.weights[to][from] = static_cast<float>(brightness * contrast * (1 + saturation * chroma) / 3);
    }
  }
  return map;
}

inline void recolour(Image& image, const ColourMap map) {
  const float offset = map.offset + 0.5F;  // Truncating then rounds, and unlike lround it vectorises.
  const Index count = image.size().area();
  std::uint8_t* pixel = image.rgb.data();
  for (Index i = 0; i < count; ++i, pixel += 3) {
    const float red = pixel[0], green = pixel[1], blue = pixel[2];
    POMONA_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float value = map.weights[c][0] * red + map.weights[c][1] * green + map.weights[c][2] * blue + offset;
      pixel[c] = static_cast<std::uint8_t>(std::clamp(static_cast<int>(value), 0, 255));
    }
  }
}

inline void jitter_colours(Image& image, double strength, Random random) {
  if (strength > 0) recolour(image, draw_colour_map(strength, random));
}

/// The stretch of a side that the taps read. They then count from its start.
inline std::pair<int, int> narrow(std::vector<bilinear::Tap>& taps) {
  const auto [begin, last] =
      std::minmax({taps.front().first, taps.front().second, taps.back().first, taps.back().second});
  for (bilinear::Tap& tap : taps) {
    tap.first -= begin;
    tap.second -= begin;
  }
  return {begin, last + 1};
}

/// Shows a random part of the scene in one `cell` of the result.
inline void paste(const Scene& scene, Rectangle cell, const Augmentation& augmentation, Random random,
                  LabelledImage& result) {
  const Extent canvas{cell.bottom - cell.top, cell.right - cell.left};
  const Placement placement = draw_placement(scene.size, canvas, augmentation, random.fork("placement"));
  const auto [mirrored, size, top, left] = placement;
  const Rectangle seen = placement.seen_on(canvas);
  if (seen.empty()) return;
  auto rows = bilinear::taps(scene.size.height, size.height, seen.top - top, seen.bottom - top);
  auto columns = bilinear::taps(scene.size.width, size.width, seen.left - left, seen.right - left);
  if (mirrored) {
    for (bilinear::Tap& tap : columns) {
      tap.first = scene.size.width - 1 - tap.first;
      tap.second = scene.size.width - 1 - tap.second;
    }
  }
  const auto [first_row, end_row] = narrow(rows);
  const auto [first_column, end_column] = narrow(columns);
  Image part = scene.read({first_column, first_row, end_column, end_row});
  jitter_colours(part, augmentation.colour, random.fork("colour"));
  bilinear::Sampler{}(Frame::of(part), rows, columns, result.image, cell.top + seen.top, cell.left + seen.left);
  for (const auto& [box, label] : place(scene, canvas, placement, augmentation.least_visible))
    result.targets.push_back({moved(box, cell), label});
}

}  // namespace augmenting

/// An image of the size of `canvas`: a random crop where that is smaller than the scene. For a mosaic,
/// `another(random)` gives the other three scenes.
inline LabelledImage augment(const Scene& scene, Extent canvas, const Augmentation& augmentation, Random random,
                             const std::function<Scene(Random)>& another) {
  using namespace augmenting;
  require_valid(augmentation);
  require(augmentation.rotation == 0, "boxes cannot follow a rotation; got ", augmentation.rotation, " degrees");
  LabelledImage result{blank_canvas(canvas)};
  Random layout = random.fork("mosaic");
  if (!layout.chance(augmentation.mosaic)) {
    paste(scene, {0, 0, canvas.width, canvas.height}, augmentation, random, result);
    return result;
  }
  const auto x = static_cast<int>(canvas.width * layout.uniform(0.3, 0.7));
  const auto y = static_cast<int>(canvas.height * layout.uniform(0.3, 0.7));
  const Rectangle cells[] = {
      {0, 0, x, y}, {x, 0, canvas.width, y}, {0, y, x, canvas.height}, {x, y, canvas.width, canvas.height}};
  for (int i = 0; i < 4; ++i)
    paste(i == 0 ? scene : another(layout.fork(i)), cells[i], augmentation, random.fork(i), result);
  return result;
}

/// Both take the size of `canvas`: a random crop where it is smaller, and with ignored pixels where it is uncovered.
inline void augment(Image& image, Mask& mask, Extent canvas, const Augmentation& augmentation, Random random) {
  using namespace augmenting;
  require_valid(augmentation);
  require_size(mask, image.size());
  require(std::min(canvas.width, canvas.height) > 0, "cannot augment onto a canvas of ", canvas.width, 'x',
          canvas.height);
  jitter_colours(image, augmentation.colour, random.fork("colour"));
  const Placement placement = draw_placement(image.size(), canvas, augmentation, random.fork("placement"));
  const double degrees = random.fork("rotation").uniform(-augmentation.rotation, augmentation.rotation);
  place(image, mask, canvas, placement, degrees * std::numbers::pi / 180);
}

}  // namespace pomona
