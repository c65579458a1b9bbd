// `corrupt`.
#pragma once

#include <cstdint>

#include "outcome.hpp"

namespace cli {

struct CorruptArguments {
  std::vector<Path> photos;
  Path out;
  std::string corruption;
  int severity = 1;
  std::uint64_t seed = 0;
  std::vector<Path> frost_textures;
};

Outcome corrupt(const CorruptArguments& arguments);

}  // namespace cli
