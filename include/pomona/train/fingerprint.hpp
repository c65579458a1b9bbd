// A short name for many bytes. It tells an accident, such as an edited label or a damaged file, but not a forgery.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "pomona/core/files.hpp"
#include "pomona/core/hash.hpp"

namespace pomona {

class Fingerprint {
 public:
  template <class... Numbers>
  Fingerprint& add_numbers(Numbers... numbers) {
    return add(std::vector{static_cast<double>(numbers)...});
  }

  /// A string, or a vector of numbers.
  template <class Values>
  Fingerprint& add(const Values& values) {
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()), sizeof(values[0]) * values.size());
    add_word(bytes.size());
    for (std::size_t i = 0; i < bytes.size(); i += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[i], std::min(sizeof word, bytes.size() - i));
      add_word(word);
    }
    return *this;
  }

  /// By its length and its end, which any change to a compressed photo reaches. Reading all of a large dataset would
  /// take minutes. A file that cannot be read is left for its real reader to report.
  Fingerprint& add_file(const Path& path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    const std::streamoff length = std::max<std::streamoff>(file.tellg(), 0);
    std::string end(std::min<std::size_t>(length, 4096), '\0');
    file.seekg(-std::ssize(end), std::ios::end).read(end.data(), std::ssize(end));
    return add_numbers(length).add(end);
  }

  std::string name() const { return text('#', std::hex, state_); }

 private:
  void add_word(std::uint64_t word) { state_ = mix(state_ + word + 1); }

  std::uint64_t state_ = 0;
};

}  // namespace pomona
