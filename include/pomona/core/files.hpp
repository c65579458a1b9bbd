// Whole-file reads and writes whose errors name the file.
#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "pomona/core/error.hpp"

namespace pomona {

using Path = std::filesystem::path;

inline std::string read_file(const Path& path, std::uintmax_t most_bytes) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  require(!error, path.string(), ": ", error.message());
  require(size <= most_bytes, path.string(), ": the file is larger than the limit of ", most_bytes >> 20, " MiB");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
    fail(path.string(), ": ", std::generic_category().message(errno));
  }
  return bytes;
}

inline void make_folder(const Path& folder) {
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  require(!error, folder.string(), ": cannot make this folder: ", error.message());
}

/// Writes beside `path` and renames, so a failed write leaves any earlier file whole.
inline void write_pieces(const Path& path, const std::vector<std::string_view>& pieces) {
  make_folder(path.parent_path());
  const Path partial = Path(path) += ".partial";
  std::ofstream stream(partial, std::ios::binary);
  for (const std::string_view bytes : pieces) stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  stream.close();
  std::error_code error(stream ? 0 : errno, std::generic_category());
  if (stream) std::filesystem::rename(partial, path, error);
  if (stream && !error) return;
  std::error_code ignored;
  std::filesystem::remove(partial, ignored);
  fail(path.string(), ": cannot write: ", error.message());
}

inline void write_file(const Path& path, std::string_view bytes) { write_pieces(path, {bytes}); }

}  // namespace pomona
