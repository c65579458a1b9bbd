// Reads labelled objects from a file or a folder, whose format is recognised by its content.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "pomona/data/dataset.hpp"
#include "pomona/data/labels/label_folder.hpp"
#include "pomona/data/labels/resolve.hpp"

namespace pomona {

/// Which of "train", "val" and "test" a YOLO file or a folder holds. None for data that is not split.
inline std::vector<std::string> splits_of(const Path& path) {
  if (const std::optional<Path> config = labels::yolo::find_config(path)) {
    return labels::yolo::read_config(*config).splits();
  }
  return is_folder(path) ? labels::FolderContent(path).splits() : std::vector<std::string>();
}

namespace labels {

/// Where the labels give no photo a name of its own, its name is its path from `folder`, so rows stay apart.
inline LabelFile named_from(const Path& folder, LabelFile file) {
  const Path here = std::filesystem::current_path(), root = (here / folder).lexically_normal();
  for (ListedPhoto& photo : file.photos) {
    const Path path = (here / photo.path).lexically_normal();
    if (!photo.id)
      photo.name = (photo.embedded ? path.parent_path() / photo.name : path).lexically_relative(root).generic_string();
  }
  return file;
}

inline LabelFile read_labels(const Path& path, const LoadOptions& options) {
  if (const std::optional<Path> config_path = yolo::find_config(path)) {
    const yolo::Config config = yolo::read_config(*config_path);
    const auto read = [&] { return named_from(config_path->parent_path(), config.read_split(options.split)); };
    return at_place(read, config_path->string());
  }
  if (is_folder(path)) return at_place([&] { return named_from(path, read_folder(path, options)); }, path.string());
  const std::string bytes = read_text(path);
  require(options.split.empty(), path.string(), ": this file has no splits");
  return at_place([&] { return read_one_file(bytes, path, options); }, path.string());
}

}  // namespace labels

/// Checks that every photo is there and whole, but decodes none. What was repaired or dropped is in the warnings.
inline Dataset load_dataset(const Path& path, const LoadOptions& options = {}) {
  require(options.point_box >= 0 && std::isfinite(options.point_box), "--point-box must be a positive size, not ",
          options.point_box);
  labels::LabelFile file = labels::read_labels(path, options);
  return labels::at_place([&] { return labels::resolve(std::move(file), path, options); }, path.string());
}

}  // namespace pomona
