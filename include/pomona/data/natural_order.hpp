// The order in which people and cameras number files: frame2 comes before frame10.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace pomona {

/// Names are in natural order when their keys are in plain order: every number in a key is padded to one length.
inline std::string natural_key(std::string_view name) {
  constexpr std::size_t longest_number = 32;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    if (digits > 0 && digits < longest_number) key.append(longest_number - digits, '0');
    const std::string_view piece = name.substr(0, std::max<std::size_t>(digits, 1));
    key += piece;
    name.remove_prefix(piece.size());
  }
  return key;
}

}  // namespace pomona
