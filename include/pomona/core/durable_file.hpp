// Files that outlast a power cut. Waiting for the disk takes milliseconds, so write_file() alone does not.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <functional>

#include "pomona/core/files.hpp"

namespace pomona {

/// Of a file or a folder.
inline std::error_code flush_to_disk(const Path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // EINVAL means that this file system has nothing to flush.
  const bool flushed = descriptor >= 0 && (::fsync(descriptor) == 0 || errno == EINVAL);
  const std::error_code error(flushed ? 0 : errno, std::generic_category());
  if (descriptor >= 0) ::close(descriptor);
  return error;
}

/// `write` makes a file at the path that it is given, which takes the place of `path` once it is on the disk. So at
/// every moment `path` is either what it was, or the whole new file.
inline void replace_durably(const Path& path, const std::function<void(const Path&)>& write) {
  const Path draft = Path(path) += ".new";
  write(draft);
  std::error_code error = flush_to_disk(draft);
  if (!error) std::filesystem::rename(draft, path, error);
  if (!error) error = flush_to_disk(absolute(path).parent_path());
  std::error_code ignored;
  if (error) std::filesystem::remove(draft, ignored);
  require(!error, path.string(), ": cannot write: ", error.message());
}

}  // namespace pomona
