// Finds the photo that a label file names. Names often carry another computer's folders.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pomona/data/find_photos.hpp"
#include "pomona/data/labels/findings.hpp"

namespace pomona::labels {

inline bool is_file(const Path& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent);
}

inline bool is_same_file(const Path& a, const Path& b) {
  std::error_code absent;
  return std::filesystem::equivalent(a, b, absent);
}

inline Path with_forward_slashes(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
}

/// The folder with its last component called `from` renamed, as from images/train to labels/train. Empty if it has
/// none.
inline Path twin_folder(const Path& folder, const std::string& from, const std::string& to) {
  Path whole, twin;
  for (const Path& part : absolute(folder / ".").lexically_normal()) {
    if (part.empty()) continue;
    if (!twin.empty()) twin /= part;
    if (lower_case(part.string()) == from) twin = whole / to;
    whole /= part;
  }
  return twin.empty() || folder.is_absolute() ? twin : twin.lexically_proximate(std::filesystem::current_path());
}

/// Lists each folder once. Any thread may use it.
class PhotoFinder {
 public:
  /// By its path from the label file or from an images folder, with either slash. Failing that, by its last component,
  /// which may differ in case, lack its extension or carry Label Studio's prefix.
  std::optional<Path> find(const Path& label_file, const std::string& name) {
    const Path path = with_forward_slashes(name.substr(name.starts_with("file://") ? 7 : 0));
    if (const Path direct = label_file.parent_path() / path; is_file(direct)) return direct;

    const std::scoped_lock lock(mutex_);
    const std::vector<Path>& folders = folders_near(label_file);
    std::vector<Path> found;
    for (const Path& folder : folders) {
      if (path.has_parent_path() && is_file(folder / path)) found.push_back(folder / path);
    }
    const std::string last = lower_case(path.filename().string());
    for (const std::string& key : {last, without_upload_prefix(last)}) {
      if (found.empty()) found = listed_in(folders, key);
    }
    for (const Path& other : found) {
      require(other == found[0] || is_same_file(other, found[0]), "the photo ", name, " could be ", found[0].string(),
              " or ", other.string());
    }
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  Path locate(const Path& label_file, const std::string& name) {
    const std::optional<Path> found = find(label_file, name);
    require(found.has_value(), "cannot find the photo ", name, " beside the label file or in an images folder");
    return *found;
  }

  /// COCO keeps the photos of instances_val2017.json in val2017, and CVAT those of instances_default.json in
  /// images/default.
  void add_folders_named_after(const Path& label_file) {
    const std::string stem = label_file.stem().string(), part = stem.substr(stem.rfind('_') + 1);
    const Path above = label_file.parent_path() / "..";
    const std::scoped_lock lock(mutex_);
    if (stem.starts_with("instances_")) {
      for (const Path& folder : {above / part, above / "images" / part}) folders_near(label_file).push_back(folder);
    }
  }

  /// Label Studio puts eight hexadecimal digits and a hyphen before the name of an upload.
  static std::string without_upload_prefix(const std::string& name) {
    return name.find_first_not_of("0123456789abcdef") == 8 && name[8] == '-' ? name.substr(9) : name;
  }

 private:
  /// Files by their name in lower case, and photos by their stem too.
  using Listing = std::unordered_multimap<std::string, Path>;

  std::vector<Path>& folders_near(const Path& label_file) {
    const Path folder = label_file.parent_path();
    std::vector<Path>& folders = nearby_[folder];
    if (!folders.empty()) return folders;
    folders = {folder, folder / "images", folder / ".." / "images", folder / ".." / "JPEGImages"};
    for (const char* own : {"labels", "annotations"}) {
      if (const Path twin = twin_folder(folder, own, "images"); !twin.empty()) folders.push_back(twin);
    }
    return folders;
  }

  const Listing& listing_of(const Path& folder) {
    const auto [entry, is_new] = listings_.try_emplace(folder.string());
    Listing& listing = entry->second;
    if (!is_new) return listing;
    std::error_code absent;
    for (const auto& file : std::filesystem::directory_iterator(folder / ".", absent)) {
      if (!file.is_regular_file(absent)) continue;
      const Path name = file.path().filename();
      listing.emplace(lower_case(name.string()), name);
      if (photo_search::is_named_as_photo(name)) listing.emplace(lower_case(name.stem().string()), name);
    }
    return listing;
  }

  std::vector<Path> listed_in(const std::vector<Path>& folders, const std::string& key) {
    std::vector<Path> found;
    for (const Path& folder : folders) {
      for (auto [file, end] = listing_of(folder).equal_range(key); file != end; ++file) {
        found.push_back(folder / file->second);
      }
    }
    return found;
  }

  std::mutex mutex_;
  std::map<Path, std::vector<Path>> nearby_;
  std::unordered_map<std::string, Listing> listings_;
};

/// For formats with a file for each photo. Renaming the pair leaves a stale name inside the label file.
inline Path locate_own_photo(const Path& label_file, const std::string& name, PhotoFinder& finder, Findings& findings) {
  if (const auto named = finder.find(label_file, name)) return *named;
  const auto namesake = finder.find(label_file, label_file.stem().string());
  if (!namesake) return finder.locate(label_file, name.empty() ? label_file.stem().string() : name);
  if (!name.empty()) {
    findings.note("label files that name a missing photo, read with the photo of their own name",
                  label_file.filename().string());
  }
  return *namesake;
}

}  // namespace pomona::labels
