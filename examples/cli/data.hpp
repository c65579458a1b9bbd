// Labelled data, as the commands name and load it.
#pragma once

#include <optional>

#include "outcome.hpp"
#include "pomona/data/dataset.hpp"
#include "pomona/data/mask_dataset.hpp"

namespace cli {

struct DataArguments {
  Path labels;
  std::string split;
  double point_box = 0;
  std::string class_attribute;
  bool stored_frame = false;
  double line_width = 0;
  std::vector<std::string> classes;
  /// Takes the part of one folder that the guava paper would.
  bool paper_split = false;
};

/// Decides the split, where the data has several and the user names none.
enum class Use { training, scoring };

// These also print the classes and the warnings.
pomona::Dataset load_data(const DataArguments& data, Use use = Use::training);
pomona::MaskDataset load_masks(const DataArguments& data);
/// With a model's classes. Of the paper's split, the part to test on.
pomona::MaskDataset load_test_masks(DataArguments data, const std::vector<std::string>& classes);
/// From `labels` or, if that is empty, from the val split of the training data, if it has one.
std::optional<pomona::Dataset> load_validation(const Path& labels, DataArguments data, const pomona::Dataset& training);

// What `check` needs. They print nothing.
std::vector<std::string> splits_in(const Path& labels);
bool holds_only_masks(const Path& labels);
pomona::Dataset read_data(const DataArguments& data, bool bare_points);
pomona::MaskDataset read_masks(const DataArguments& data);

/// The data's name, with its split.
std::string name_of(const DataArguments& data);

/// Counts of photos and classes, with a summary of one line.
Outcome describe(const pomona::Dataset& dataset);
Outcome describe(const pomona::MaskDataset& dataset);

/// The photos of `second` that `first` has too. The summary is empty if there are none.
template <class AnyDataset>
Outcome describe_shared(const AnyDataset& first, const AnyDataset& second);

}  // namespace cli
