// Counter-based random numbers (SplitMix64). A stream depends only on its keys, such as seed, step and sample, so
// results do not depend on threads, on the order of work or on the standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

#include "pomona/core/hash.hpp"

namespace pomona {

class Random {
 public:
  explicit Random(std::uint64_t seed) : key_(mix(seed + golden_gamma)) {}

  /// An independent stream, whatever has been drawn from this one.
  Random fork(std::uint64_t key) const { return Random(key_ ^ mix(key)); }

  Random fork(std::string_view name) const {
    Random stream = *this;
    for (const char letter : name) stream = stream.fork(static_cast<unsigned char>(letter));
    return stream;
  }

  std::uint64_t bits() { return mix(key_ + ++counter_ * golden_gamma); }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// In [0, count).
  int below(int count) { return static_cast<int>(uniform() * count); }
  bool chance(double probability) { return uniform() < probability; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  static constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

}  // namespace pomona
