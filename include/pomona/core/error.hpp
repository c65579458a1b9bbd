// The library's one exception type. Its message is a single line that names the file, layer or value at fault.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace pomona {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Strings of every length share one copy of this, which keeps builds short and programs small.
template <class... Parts>
[[gnu::noinline]] std::string joined(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

/// The parts, printed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  return joined<std::decay_t<const Parts>...>(parts...);
}

template <class... Parts>
[[noreturn, gnu::cold]] void fail(const Parts&... parts) {
  throw Error(text(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace pomona
