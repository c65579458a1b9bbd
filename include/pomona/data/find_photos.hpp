// Turns the files and folders that a user names into a list of photos.
#pragma once

#include <algorithm>
#include <array>
#include <locale>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/core/files.hpp"

namespace pomona {

inline std::string lower_case(std::string name) {
  for (char& letter : name) letter = std::tolower(letter, std::locale::classic());
  return name;
}

inline std::string lower_case_extension(const Path& path) { return lower_case(path.extension().string()); }

inline bool is_folder(const Path& path) {
  std::error_code absent;
  return std::filesystem::is_directory(path, absent);
}

/// Hidden entries are thumbnails, wastebaskets and the "._" companions that macOS leaves on memory cards.
inline bool is_hidden(const Path& path) { return path.filename().string().starts_with('.'); }

/// The files and folders directly in `folder` that are not hidden, sorted.
inline std::vector<Path> entries_of(const Path& folder) {
  std::error_code error;
  std::vector<Path> entries(std::filesystem::directory_iterator(folder, error), {});
  require(!error, folder.string(), ": cannot search this folder: ", error.message());
  std::erase_if(entries, is_hidden);
  std::ranges::sort(entries);
  return entries;
}

/// The files at any depth that are not hidden, sorted. A link to a folder is followed unless it overlaps one that is
/// searched already.
inline std::vector<Path> files_under(const Path& folder) {
  namespace fs = std::filesystem;
  std::vector<Path> files;
  try {
    std::vector<Path> searched{canonical(folder)};
    const auto is_new = [&](const Path& target) {
      const auto overlaps = [&](const Path& other) {
        const auto [own_rest, other_rest] = std::mismatch(target.begin(), target.end(), other.begin(), other.end());
        return own_rest == target.end() || other_rest == other.end();
      };
      if (std::ranges::any_of(searched, overlaps)) return false;
      searched.push_back(target);
      return true;
    };
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
      const Path& path = entry->path();
      if (is_hidden(path) || (entry->is_symlink() && entry->is_directory() && !is_new(canonical(path)))) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        files.push_back(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    fail(folder.string(), ": cannot search this folder: ", error.code().message());
  }
  std::ranges::sort(files);
  return files;
}

namespace photo_search {

/// Formats that cannot be read are listed too, so that they are reported and not silently left uncounted.
inline bool is_named_as_photo(const Path& path) {
  constexpr std::array<std::string_view, 11> extensions{".jpg",  ".jpeg", ".jfif", ".png",  ".tif", ".tiff",
                                                        ".heic", ".heif", ".webp", ".avif", ".bmp"};
  return std::ranges::count(extensions, lower_case_extension(path)) > 0;
}

inline std::vector<Path> photos_under(const Path& folder) {
  std::vector<Path> photos = files_under(folder);
  std::erase_if(photos, [](const Path& file) { return !is_named_as_photo(file); });
  return photos;
}

}  // namespace photo_search

/// Files as given; each folder is replaced by the photos anywhere under it, sorted.
inline std::vector<Path> find_photos(const std::vector<Path>& paths) {
  require(!paths.empty(), "no photo or folder was given");
  std::vector<Path> photos;
  for (const Path& path : paths) {
    std::error_code error;
    const bool is_searched = std::filesystem::is_directory(path, error);
    require(!error, path.string(), ": ", error.message());
    const std::vector<Path> found = is_searched ? photo_search::photos_under(path) : std::vector{path};
    photos.insert(photos.end(), found.begin(), found.end());
  }
  require(!photos.empty(), paths.front().string(), ": there are no photos in this folder");
  return photos;
}

}  // namespace pomona
