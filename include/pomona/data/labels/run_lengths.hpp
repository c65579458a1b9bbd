// COCO's run-length masks: alternating runs of background and object that go down the columns, background first.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "pomona/core/box.hpp"
#include "pomona/core/error.hpp"

namespace pomona::labels {

/// Each letter from '0' holds five bits of a signed number, lowest first, and a sixth that says more follow. From the
/// fourth on, a number is the difference from the run two before.
inline std::vector<double> unpack_run_lengths(std::string_view packed) {
  std::vector<double> runs;
  std::int64_t value = 0;
  int bits = 0;
  for (const char letter : packed) {
    const std::int64_t code = letter - '0';
    require(code >= 0 && code < 64 && bits < 50, "the packed run lengths are damaged");
    value |= (code & 31) << bits;
    bits += 5;
    if ((code & 32) != 0) continue;
    if ((code & 16) != 0) value -= std::int64_t{1} << bits;
    runs.push_back(static_cast<double>(value) + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    value = 0;
    bits = 0;
  }
  require(bits == 0, "the packed run lengths are cut off");
  return runs;
}

/// The box around a mask of the given height. It has no area if the mask is empty.
inline BasicBox<double> run_length_bounds(std::span<const double> runs, double height) {
  require(height >= 1, "a mask's height must be positive, not ", height);
  constexpr double far = std::numeric_limits<double>::infinity();
  BasicBox<double> bounds{far, far, 0, 0};
  double start = 0;
  for (std::size_t i = 0; i < runs.size(); start += runs[i++]) {
    require(runs[i] >= 0, "a run length is negative");
    if (i % 2 == 0 || runs[i] == 0) continue;
    const double last = start + runs[i] - 1;
    const double left = std::floor(start / height);
    const double right = std::floor(last / height) + 1;
    const bool wraps = right - left > 1;
    bounds = {std::min(bounds.x1, left), std::min(bounds.y1, wraps ? 0 : std::fmod(start, height)), right,
              std::max(bounds.y2, wraps ? height : std::fmod(last, height) + 1)};
  }
  return bounds.x1 < far ? bounds : BasicBox<double>{};
}

}  // namespace pomona::labels
