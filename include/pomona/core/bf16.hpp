// bfloat16, a storage type: the top half of a float. Arithmetic happens in float.
#pragma once

#include <cstdint>
#include <cstring>

#include "pomona/core/portable.hpp"

namespace pomona {

struct Bf16 {
  std::uint16_t bits;

  Bf16() = default;

  /// Rounds to nearest, ties to even.
  POMONA_HD explicit Bf16(float value) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    std::uint32_t word = 0;
    std::memcpy(&word, &value, sizeof word);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>(is_nan ? 0x7fffU : (word + 0x7fffU + ((word >> 16) & 1U)) >> 16);
#endif
  }

  POMONA_HD operator float() const {
    const std::uint32_t word = std::uint32_t{bits} << 16;
    float value = 0;
    std::memcpy(&value, &word, sizeof value);
    return value;
  }
};

}  // namespace pomona
