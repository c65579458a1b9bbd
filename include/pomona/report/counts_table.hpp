// Counts as a CSV table (RFC 4180) that is safe to open in a spreadsheet.
#pragma once

#include <string>
#include <vector>

#include "pomona/core/files.hpp"

namespace pomona {

struct PhotoCount {
  std::string image;
  int count = 0;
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

}  // namespace pomona
