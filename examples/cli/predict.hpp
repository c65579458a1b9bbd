// `detect` and `segment`.
#pragma once

#include "model_choice.hpp"

namespace cli {

struct PhotoArguments {
  ModelArguments model;
  std::vector<Path> photos;
  Path out;
  bool no_pictures = false;
  /// Label formats to write a detector's results in: "via" and "labelme".
  std::vector<std::string> exports;
  bool as_points = false;
};

Outcome detect(const PhotoArguments& arguments, const Engine& engine);
Outcome segment(const PhotoArguments& arguments, const Engine& engine);

}  // namespace cli
