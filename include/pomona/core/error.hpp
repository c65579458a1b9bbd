// The library's one exception type. Its message is a single line that names the file, layer or value at fault.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace pomona {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The parts, printed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(text(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace pomona
