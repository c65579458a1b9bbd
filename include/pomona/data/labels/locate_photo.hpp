// Finds the photo that a label file names. Names often carry another computer's folders.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "pomona/core/files.hpp"

namespace pomona::labels {

/// By its path from `folder`, with either slash; failing that, by its last component in `folder` or in an "images"
/// folder inside or beside it.
inline Path locate_photo(const Path& folder, std::string name) {
  std::error_code absent;
  std::ranges::replace(name, '\\', '/');
  if (std::filesystem::is_regular_file(folder / name, absent)) return folder / name;

  std::optional<Path> found;
  const Path last = Path(name).filename();
  for (const Path& candidate : {folder / last, folder / "images" / last, folder / ".." / "images" / last}) {
    if (!std::filesystem::is_regular_file(candidate, absent)) continue;
    if (!found) found = candidate;
    require(std::filesystem::equivalent(*found, candidate, absent), "the photo ", name, " could be ", found->string(),
            " or ", candidate.string());
  }
  require(found.has_value(), "cannot find the photo ", name, " beside the label file or in an images folder");
  return *found;
}

}  // namespace pomona::labels
