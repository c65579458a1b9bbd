// `check`: what the labels hold, before any time goes into training on them.
#pragma once

#include "data.hpp"

namespace cli {

struct CheckArguments {
  std::vector<Path> labels;
  /// How to read each of them.
  DataArguments data;
  bool masks = false;
  int tile = 0;
  Path out;
};

Outcome check(const CheckArguments& arguments);

}  // namespace cli
