// The mixing step of SplitMix64, from which every random number in the library comes.
#pragma once

#include <cstdint>

#include "pomona/core/portable.hpp"

namespace pomona {

POMONA_HD std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

}  // namespace pomona
