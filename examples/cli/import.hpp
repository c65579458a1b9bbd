// `import`.
#pragma once

#include "outcome.hpp"

namespace cli {

struct ImportArguments {
  std::string model;
  Path file, out;
  std::vector<std::string> classes;
};

Outcome import_weights(const ImportArguments& arguments);

}  // namespace cli
