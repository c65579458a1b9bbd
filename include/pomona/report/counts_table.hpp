// Counts as a CSV table (RFC 4180) that is safe to open in a spreadsheet.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pomona/core/files.hpp"

namespace pomona {

struct PhotoCount {
  std::string image;
  int count = 0;
};

struct FolderCount {
  std::string folder;
  int images = 0;
  int unreadable = 0;  ///< Photos that are missing from the count.
  std::int64_t count = 0;
};

/// Totals by folder, in the order of first mention. Fruit seen in two photos is counted twice.
class FolderTally {
 public:
  /// With no count, the photo could not be read.
  void add(const std::string& folder, std::optional<int> count) {
    const auto [place, is_new] = places_.try_emplace(folder, folders_.size());
    if (is_new) folders_.push_back({folder});
    FolderCount& total = folders_[place->second];
    ++(count ? total.images : total.unreadable);
    total.count += count.value_or(0);
  }

  const std::vector<FolderCount>& folders() const { return folders_; }

 private:
  std::map<std::string, std::size_t> places_;
  std::vector<FolderCount> folders_;
};

/// Quoted where needed. A leading apostrophe keeps a spreadsheet from running the text as a formula.
inline std::string csv_cell(std::string cell) {
  if (cell.find_first_of("=+-@\t\r") == 0) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

inline void write_counts(const Path& path, const std::vector<PhotoCount>& counts) {
  std::string table = "image,count\n";
  for (const auto& [image, count] : counts) table += text(csv_cell(image), ',', count, '\n');
  write_file(path, table);
}

inline void write_folder_counts(const Path& path, const std::vector<FolderCount>& counts) {
  std::string table = "folder,images,unreadable,count\n";
  for (const auto& [folder, images, unreadable, count] : counts)
    table += text(csv_cell(folder), ',', images, ',', unreadable, ',', count, '\n');
  write_file(path, table);
}

}  // namespace pomona
