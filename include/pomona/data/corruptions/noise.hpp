// Gaussian, shot and impulse noise. Each redraws every channel of every pixel from odds that depend only on its level,
// so the odds are worked out once for each of the 256 levels, and a draw is one look-up.
#pragma once

#include <cmath>
#include <numbers>

#include "pomona/data/corruptions/plane.hpp"

namespace pomona::corruptions {

/// The probability of each level.
using Odds = std::array<double, 256>;

/// Walker's alias method: one of 256 slots is picked evenly, and holds at most two outcomes.
class LevelSampler {
 public:
  explicit LevelSampler(Odds odds) {
    std::vector<std::uint8_t> underfull, overfull;
    for (int level = 0; level < 256; ++level) {
      odds[level] *= 256;
      slots_[level] = level;
      (odds[level] < 1 ? underfull : overfull).push_back(level);
    }
    while (!underfull.empty() && !overfull.empty()) {
      const std::uint8_t own = underfull.back(), other = overfull.back();
      underfull.pop_back();
      slots_[own] = static_cast<std::uint32_t>(odds[own] * 0x1p24) << 8 | other;
      odds[other] -= 1 - odds[own];
      if (odds[other] >= 1) continue;
      overfull.pop_back();
      underfull.push_back(other);
    }
  }

  std::uint8_t operator()(std::uint32_t bits) const {
    const std::uint32_t slot = slots_[bits & 255];
    return (bits | 255) < slot ? bits : slot;
  }

 private:
  /// The slot's own share in the high 24 bits, and its other outcome in the low 8.
  std::array<std::uint32_t, 256> slots_;
};

template <class OddsFor>
Image redrawn(const Image& photo, const Random& random, const OddsFor& odds_for) {
  std::vector<LevelSampler> samplers;
  for (int level = 0; level < 256; ++level) samplers.emplace_back(odds_for(level));
  Image result = photo;
  for_each_row(photo.size(), [&](int y) {
    Random stream = random.fork(y);
    const LevelSampler* const sampler = samplers.data();
    for (std::uint8_t *level = result.pixel(y, 0), *end = result.pixel(y, photo.width); level != end; ++level) {
      *level = sampler[*level](static_cast<std::uint32_t>(stream.bits()));
    }
  });
  return result;
}

inline Image gaussian_noise(const Image& photo, int severity, Random random) {
  const double deviation = 255 * BySeverity<double>{0.08, 0.12, 0.18, 0.26, 0.38}[severity];
  std::array<double, 511> noise_below;  // From -255 to 255.
  for (int i = 0; i < 511; ++i) noise_below[i] = std::erfc((255 - i) / deviation / std::numbers::sqrt2) / 2;
  return redrawn(photo, random, [&](int level) {
    const auto below = [&](int result) {
      return result == 0 ? 0 : result > 255 ? 1 : noise_below[255 + result - level];
    };
    Odds odds;
    for (int result = 0; result < 256; ++result) odds[result] = below(result + 1) - below(result);
    return odds;
  });
}

/// A level is a Poisson count of photons.
inline Image shot_noise(const Image& photo, int severity, Random random) {
  const int photons_in_white = BySeverity<int>{60, 25, 12, 5, 3}[severity];
  return redrawn(photo, random, [&](int level) {
    const double mean = photons_in_white * level / 255.0;
    Odds odds{};
    double chance = std::exp(-mean), rest = 1;
    for (int photons = 0; photons < photons_in_white; chance *= mean / ++photons) {
      odds[255 * photons / photons_in_white] = chance;
      rest -= chance;
    }
    odds[255] = std::max(rest, 0.0);
    return odds;
  });
}

inline Image impulse_noise(const Image& photo, int severity, Random random) {
  const double share = BySeverity<double>{0.03, 0.06, 0.09, 0.17, 0.27}[severity];
  return redrawn(photo, random, [&](int level) {
    Odds odds{};
    odds[0] = odds[255] = share / 2;
    odds[level] += 1 - share;
    return odds;
  });
}

}  // namespace pomona::corruptions
