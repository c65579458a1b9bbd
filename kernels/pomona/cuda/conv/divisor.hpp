// Division by multiplication, for a divisor that is used many times. A GPU has no integer divider.
// The method is Granlund and Montgomery's, "Division by invariant integers using multiplication" (1994).
#pragma once

#include <cstdint>

#include "pomona/core/portable.hpp"

namespace pomona::cuda {

class Divisor {
 public:
  struct Result {
    int quotient, remainder;
  };

  Divisor() = default;

  /// An empty range has no index to divide, so 0 is accepted and acts as 1.
  POMONA_HD explicit Divisor(int value) : value_(value > 0 ? value : 1) {
    while ((Index{1} << shift_) < value_) ++shift_;
    multiplier_ = static_cast<std::uint32_t>((((Index{1} << shift_) - value_) << 32) / value_ + 1);
  }

  /// `number` must not be negative.
  POMONA_HD Result divide(int number) const {
    const auto bits = static_cast<std::uint32_t>(number);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{bits} * multiplier_ >> 32);
    const auto quotient = static_cast<int>((high + bits) >> shift_);
    return {quotient, number - quotient * value_};
  }

 private:
  int value_ = 1;
  int shift_ = 0;
  std::uint32_t multiplier_ = 1;
};

}  // namespace pomona::cuda
