// Snow, frost, fog and bright daylight.
#pragma once

#include <bit>
#include <cmath>

#include "pomona/data/corruptions/blur.hpp"
#include "pomona/data/corruptions/clouds.hpp"
#include "pomona/data/corruptions/resample.hpp"

namespace pomona::corruptions {

struct Snowfall {
  double mean, flake_size;
  float cut;
  Trail trail;
  float clarity;

  /// From 0 to 1, and at least as large as `size`: the peaks of enlarged noise, blurred along their fall.
  Plane flakes(Extent size, Random random) const {
    const auto coarse = [&](int side) { return static_cast<int>(std::ceil(side / flake_size)); };
    const auto axis = [&](int side) {
      const auto enlarged = static_cast<int>(std::lrint(side * flake_size));
      return linear_axis(side, enlarged, (side - 1.0) / (enlarged - 1));
    };
    const Plane noise = random_plane({coarse(size.height), coarse(size.width)}, random,
                                     [&](Random& stream) { return mean + 0.3 * stream.normal(); });
    Plane layer = resampled(noise, axis(noise.height), axis(noise.width));
    float* const values = layer.values.data();
    const Index count = layer.size().area();
    const float least = cut;
#pragma omp simd
    for (Index i = 0; i < count; ++i) values[i] = values[i] < least ? 0 : values[i] > 1 ? 1 : values[i];
    return trail.behind(layer, random.uniform(-135, -45));
  }
};

inline Image snow(const Image& photo, int severity, Random random) {
  const Snowfall fall = BySeverity<Snowfall>{{{0.1, 3, 0.5F, {10, 4}, 0.8F},
                                              {0.2, 2, 0.5F, {12, 4}, 0.7F},
                                              {0.55, 4, 0.9F, {12, 8}, 0.7F},
                                              {0.55, 4.5, 0.85F, {12, 8}, 0.65F},
                                              {0.55, 2.5, 0.85F, {12, 12}, 0.55F}}}[severity];
  const Plane flakes = fall.flakes(photo.size(), random);
  const auto flake = [&](int y, int x) { return std::rint(255 * *flakes.pixel(y, x)); };
  return recoloured(photo, [&](int y, int x, Levels levels) {
    const float whitened = 1.5F * (0.299F * levels[0] + 0.587F * levels[1] + 0.114F * levels[2]) + 127.5F;
    const float falling = flake(y, x) + flake(photo.height - 1 - y, photo.width - 1 - x);
    POMONA_UNROLL
    for (float& level : levels) level += (1 - fall.clarity) * (std::max(level, whitened) - level) + falling;
    return levels;
  });
}

/// Adds a random part of `texture`, which is first enlarged to cover the photo with a tenth to spare.
inline Image frost(const Image& photo, int severity, Random random, const Image& texture) {
  const float clarity = BySeverity<float>{1, 0.8F, 0.7F, 0.65F, 0.6F}[severity];
  const float strength = BySeverity<float>{0.4F, 0.6F, 0.7F, 0.7F, 0.75F}[severity];
  const double scale = 1.1 * std::max({1.0, 1.0 * photo.height / texture.height, 1.0 * photo.width / texture.width});
  const auto part = [&](int side, int count) {
    const auto enlarged = static_cast<int>(std::ceil(side * scale));
    return cubic_axis(side, enlarged, random.below(enlarged - count), count);
  };
  const Axis<4> rows = part(texture.height, photo.height);
  const Image ice = resampled(texture, rows, part(texture.width, photo.width));
  return recoloured(photo, [&](int y, int x, Levels levels) {
    POMONA_UNROLL
    for (int c = 0; c < 3; ++c) levels[c] = clarity * levels[c] + strength * static_cast<float>(ice.pixel(y, x)[c]);
    return levels;
  });
}

inline Image fog(const Image& photo, int severity, Random random) {
  const float thickness = 255 * BySeverity<float>{1.5F, 2, 2.5F, 2.5F, 3}[severity];
  const double decay = BySeverity<double>{2, 2, 1.7, 1.5, 1.4}[severity];
  // Finer detail is under a grey level, and drawing it would cost the square of a panorama's length.
  constexpr int finest = 1024;
  const auto side = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(photo.height, photo.width))));
  const Plane map = clouds(std::min(side, finest), decay * decay, random);
  const double step = 1.0 * map.width / side;
  const Plane density =
      resampled(map, linear_axis(map.height, photo.height, step), linear_axis(map.width, photo.width, step));

  const float brightest = std::ranges::max(photo.rgb);
  const float gain = brightest / (brightest + thickness);
  return recoloured(photo, [&](int y, int x, Levels levels) {
    POMONA_UNROLL
    for (float& level : levels) level = (level + thickness * *density.pixel(y, x)) * gain;
    return levels;
  });
}

/// Raises HSV's value, and keeps hue and saturation.
inline Image brightness(const Image& photo, int severity, Random /*random*/) {
  const float rise = 25.5F * static_cast<float>(severity);
  return recoloured(photo, [=](int /*y*/, int /*x*/, Levels levels) {
    const float value = std::max(std::max(levels[0], levels[1]), levels[2]);
    if (value == 0) return Levels{rise, rise, rise};
    const float gain = std::min(value + rise, 255.0F) / value;
    return Levels{levels[0] * gain, levels[1] * gain, levels[2] * gain};
  });
}

}  // namespace pomona::corruptions
