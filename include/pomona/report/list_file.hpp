// A JSON list that is written as it grows, so that a long run does not hold it in memory.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>

#include "pomona/core/files.hpp"

namespace pomona {

/// File names need not be UTF-8, so bytes that JSON cannot hold are replaced.
inline std::string json_line(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// One entry a line. The file gets its name when it is finished, so a failed run leaves any earlier one whole.
class ListFile {
 public:
  ListFile(const Path& path, const std::string& opening) : path_(path), partial_(Path(path) += ".partial") {
    make_folder(path.parent_path());
    stream_.open(partial_, std::ios::binary);
    check(stream_ << opening);
  }

  ListFile(const ListFile&) = delete;
  ListFile& operator=(const ListFile&) = delete;

  ~ListFile() {
    std::error_code ignored;
    std::filesystem::remove(partial_, ignored);
  }

  void add(const std::string& entry) { check(stream_ << std::exchange(separator_, ",\n") << entry); }

  void finish(const std::string& closing) {
    stream_ << '\n' << closing << '\n';
    stream_.close();
    check(stream_);
    std::error_code error;
    std::filesystem::rename(partial_, path_, error);
    require(!error, path_.string(), ": cannot write: ", error.message());
  }

 private:
  void check(const std::ostream& stream) const {
    if (!stream) fail(path_.string(), ": cannot write: ", std::generic_category().message(errno));
  }

  Path path_, partial_;
  std::ofstream stream_;
  const char* separator_ = "\n";
};

}  // namespace pomona
