// Labelled data, as the commands name and load it.
#pragma once

#include "outcome.hpp"
#include "pomona/data/dataset.hpp"
#include "pomona/data/mask_dataset.hpp"

namespace cli {

struct DataArguments {
  Path labels;
  double point_box = 0;
  std::string class_attribute;
  double line_width = 0;
  std::vector<std::string> classes;
  /// Takes the part of one folder that the guava paper would.
  bool paper_split = false;
};

// These two also print the classes and the warnings.
pomona::Dataset load_data(const DataArguments& data);
pomona::MaskDataset load_masks(const DataArguments& data);

}  // namespace cli
