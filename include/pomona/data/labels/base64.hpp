// Base64, in which label files embed photos and masks.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "pomona/core/error.hpp"

namespace pomona::labels {

inline std::string decode_base64(std::string_view letters) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<int, 256> values{};
  values.fill(-1);
  for (int value = 0; value < 64; ++value) values[static_cast<std::uint8_t>(alphabet[value])] = value;

  std::string bytes;
  std::uint32_t pending = 0;
  int bits = 0;
  for (const char letter : letters) {
    if (letter == '=' || letter == '\n' || letter == '\r') continue;
    const int value = values[static_cast<std::uint8_t>(letter)];
    require(value >= 0, "the embedded picture is not base64");
    pending = pending << 6 | value;
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    bytes += static_cast<char>(pending >> bits);
  }
  return bytes;
}

}  // namespace pomona::labels
