// The parts into which a dataset is split for training, validation and testing.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/data/dataset.hpp"
#include "pomona/data/find_photos.hpp"
#include "pomona/data/labels/text.hpp"

namespace pomona::labels {

inline constexpr std::array<std::string_view, 3> split_names{"train", "val", "test"};

/// The split that a word such as "Valid" or "train2017" stands for. Empty for any other word.
inline std::string split_called(std::string word) {
  word = lower_case(word.erase(word.find_last_not_of("0123456789") + 1));
  if (word == "train" || word == "training") return "train";
  if (word == "val" || word == "valid" || word == "validation") return "val";
  return word == "test" || word == "testing" ? "test" : "";
}

/// By the first folder on the way from `root` to `file` that is named after one.
inline std::string split_of(const Path& file, const Path& root) {
  for (const Path& folder : file.lexically_relative(root).parent_path()) {
    if (std::string split = split_called(folder.string()); !split.empty()) return split;
  }
  return "";
}

/// `asked`, or else "train".
inline std::string choose_split(const std::string& asked, const std::vector<std::string>& present) {
  std::string split = asked.empty() ? "train" : split_called(asked);
  require(index_of(present, split) < present.size(), "there is no ", split.empty() ? asked : split, " split",
          present.empty() ? "" : "; the splits are ", comma_separated(present));
  return split;
}

}  // namespace pomona::labels
