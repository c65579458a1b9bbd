// A folder of point labels, split by orchard row into training, validation and test sets.
#pragma once

#include "pomona/data/load_dataset.hpp"

namespace apples {

using namespace pomona;

/// Any JSON file under the folder, or its CSV files if there is none. Where some say "points", only those.
inline std::vector<Path> label_files(const Path& folder) {
  std::map<std::string, std::vector<Path>> by_extension;
  for (const Path& path : std::filesystem::recursive_directory_iterator(folder)) {
    if (!is_hidden(path)) by_extension[lower_case_extension(path)].push_back(path);
  }
  std::vector<Path> files = by_extension[by_extension.contains(".json") ? ".json" : ".csv"];
  const auto is_other = [](const Path& file) { return file.stem().string().find("points") == std::string::npos; };
  if (!std::ranges::all_of(files, is_other)) std::erase_if(files, is_other);
  std::ranges::sort(files);
  return files;
}

struct OrchardRows {
  Dataset training{{"apple"}}, validation{{"apple"}}, test{{"apple"}};
  /// For each test photo.
  std::vector<std::string> rows;

  /// A label file whose path from `folder` says "train" or "val" belongs to that set, and any other to the test set.
  /// Each test file is a row, or if there is only one, each folder of its photos is.
  OrchardRows(const Path& folder, double point_box) {
    std::vector<Path> file_of;
    std::map<Path, int> files_in;
    for (const Path& file : label_files(folder)) {
      const Path name = file.lexically_relative(folder);
      const auto says = [&](const char* word) { return lower_case(name.string()).find(word) != std::string::npos; };
      Dataset& set = says("train") ? training : says("val") ? validation : test;
      Dataset part = load_dataset(file, {.point_box = point_box});
      set.warnings.insert(set.warnings.end(), part.warnings.begin(), part.warnings.end());
      for (Photo& photo : with_classes(std::move(part), set.classes).photos) set.photos.push_back(std::move(photo));
      if (&set != &test) continue;
      ++files_in[name.parent_path()];
      file_of.resize(test.photos.size(), name);
    }
    require(!training.photos.empty() && !validation.photos.empty() && !test.photos.empty(), folder.string(),
            ": it needs label files or folders with \"train\" and \"val\" in their names, and others to test on");
    for (std::size_t i = 0; i < file_of.size(); ++i) {
      const Path file = file_of[i].replace_extension();
      const bool has_own_folder = file.has_parent_path() && files_in[file.parent_path()] == 1;
      const bool is_only_file = files_in.size() == 1 && files_in.begin()->second == 1;
      const Path row = is_only_file     ? test.photos[i].path.parent_path().filename()
                       : has_own_folder ? file.parent_path()
                                        : file;
      rows.push_back(row.generic_string());
    }
  }
};

}  // namespace apples
