// Random changes to a training image, which its boxes or its mask follow. All moves are one resampling pass, and all
// colour changes are one matrix.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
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
};

namespace augmenting {

/// ImageNet's mean, which normalises to zero like the padding.
inline constexpr Rgb canvas_colour{124, 116, 104};
inline constexpr float least_visible_share = 0.5F;
/// Hue tells ripe fruit from leaves, so it turns by only this many radians at full strength.
inline constexpr double largest_hue_turn = 0.3;

inline void require_valid(const Augmentation& augmentation) {
  const auto [flip, zoom, shift, colour, rotation] = augmentation;
  const auto is_fraction = [](double value) { return value >= 0 && value <= 1; };
  require(is_fraction(flip) && is_fraction(shift) && is_fraction(colour) && zoom >= 1 && zoom <= 16,
          "augmentation needs flip, shift and colour from 0 to 1 and zoom from 1 to 16; got flip ", flip, ", shift ",
          shift, ", colour ", colour, " and zoom ", zoom);
  require(rotation >= 0 && rotation <= 180, "augmentation needs a rotation from 0 to 180 degrees; got ", rotation);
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
};

inline Placement draw_placement(Extent image, Extent canvas, const Augmentation& augmentation, Random random) {
  const bool mirrored = random.chance(augmentation.flip);
  const double scale = std::pow(augmentation.zoom, random.uniform(-1, 1));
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

inline Image place(const Image& image, const Placement& placement) {
  const auto [mirrored, size, top, left] = placement;
  const Rectangle seen = placement.seen_on(image.size());
  Image canvas = blank_canvas(image.size());
  if (seen.empty()) return canvas;
  const auto rows = bilinear::taps(image.height, size.height, seen.top - top, seen.bottom - top);
  auto columns = bilinear::taps(image.width, size.width, seen.left - left, seen.right - left);
  if (mirrored) {
    for (bilinear::Tap& tap : columns) {
      tap.first = image.width - 1 - tap.first;
      tap.second = image.width - 1 - tap.second;
    }
  }
  bilinear::sample(image, rows, columns, canvas, seen.top, seen.left);
  return canvas;
}

inline std::vector<Target> place(const std::vector<Target>& targets, Extent canvas, const Placement& placement) {
  const double width = canvas.width;
  const double height = canvas.height;
  const auto x = [&](double old) { return placement.left + old * (placement.size.width / width); };
  const auto y = [&](double old) { return placement.top + old * (placement.size.height / height); };
  std::vector<Target> kept;
  for (const Target& target : targets) {
    BasicBox<double> box = target.box.as<double>();
    if (placement.mirrored) box = {width - box.x2, box.y1, width - box.x1, box.y2};
    box = {x(box.x1), y(box.y1), x(box.x2), y(box.y2)};
    const BasicBox<double> seen = math::clip(box, width, height);
    if (seen.area() >= least_visible_share * box.area()) kept.push_back({seen.as<float>(), target.label});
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

}  // namespace augmenting

/// Boxes are clipped to the image, and dropped when less than half is left.
inline void augment(Image& image, std::vector<Target>& targets, const Augmentation& augmentation, Random random) {
  using namespace augmenting;
  require_valid(augmentation);
  require(augmentation.rotation == 0, "boxes cannot follow a rotation; got ", augmentation.rotation, " degrees");
  jitter_colours(image, augmentation.colour, random.fork("colour"));
  const Placement placement = draw_placement(image.size(), image.size(), augmentation, random.fork("placement"));
  targets = place(targets, image.size(), placement);
  image = place(image, placement);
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
