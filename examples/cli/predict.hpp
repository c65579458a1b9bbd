// `detect` and `segment`.
#pragma once

#include "model_choice.hpp"

namespace cli {

struct PhotoArguments {
  ModelArguments model;
  std::vector<Path> photos;
  Path out;
  bool no_pictures = false;
};

Outcome detect(const PhotoArguments& arguments, const Engine& engine);
Outcome segment(const PhotoArguments& arguments, const Engine& engine);

}  // namespace cli
