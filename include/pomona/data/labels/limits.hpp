// How much one label file may hold.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pomona/core/error.hpp"

namespace pomona {

inline constexpr std::uintmax_t most_label_bytes = std::uintmax_t{512} << 20;

namespace labels {

inline constexpr std::size_t most_objects = 5'000'000;
/// Numbers, texts, lists and records together.
inline constexpr std::size_t most_values = 100'000'000;
inline constexpr std::size_t most_fields_in_a_line = 1'000'000;
inline constexpr std::size_t most_yaml_bytes = 256 << 10;
inline constexpr int most_class_indices = 100'000;
inline constexpr int most_nesting = 64;

inline void require_at_most(std::size_t count, std::size_t limit, const char* things) {
  if (count > limit) fail("over the limit of ", limit, ' ', things);
}

inline void require_shallow(std::ptrdiff_t depth) {
  if (depth > most_nesting) fail("over the limit of ", most_nesting, " levels of nesting");
}

}  // namespace labels
}  // namespace pomona
