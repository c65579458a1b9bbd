// JSON from a file that may be damaged. Nothing is converted or rounded, and errors stay one short line.
#pragma once

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "pomona/core/error.hpp"
#include "pomona/core/json_scan.hpp"

namespace pomona::strict_json {

inline constexpr int most_nesting = 32;

/// A file's own text, made fit for a message.
inline std::string excerpt(std::string_view words) {
  constexpr std::size_t longest = 200;
  std::string line(words.substr(0, longest));
  for (char& letter : line) letter = static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
  return words.size() > longest ? line + "..." : line;
}

/// The result of `read()`, whose errors are put down to `part`.
template <class Read>
auto blaming(const std::string& part, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(part, ": ", error.what());
  } catch (const nlohmann::json::exception& error) {
    fail(part, ": ", excerpt(error.what()));
  }
}

inline nlohmann::json parse_json_object(std::string_view json) {
  scan_json(json, [](char /*mark*/, std::ptrdiff_t depth, std::string_view /*text*/) {
    require(depth <= most_nesting, "it is nested beyond the limit of ", most_nesting, " levels");
  });
  nlohmann::json object = nlohmann::json::parse(json, nullptr, false);
  require(object.is_object(), "it is not a JSON object");
  return object;
}

template <class T>
concept List = !std::is_same_v<T, std::string> && requires(T list) { list.data(); };

/// Unlike `json.get<T>()`, this refuses a number that T cannot hold and a list of the wrong length.
template <class T>
T strictly(const nlohmann::json& json) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(strictly<std::underlying_type_t<T>>(json));
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    require(json.is_number_integer(), "expected a whole number");
    const bool fits = json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                                : std::in_range<T>(json.get<std::int64_t>());
    require(fits, json, " is out of range");
    return json.get<T>();
  } else if constexpr (std::is_floating_point_v<T>) {
    require(std::abs(json.get<double>()) <= std::numeric_limits<T>::max(), json, " is out of range");
    return json.get<T>();
  } else if constexpr (List<T>) {
    require(json.is_array(), "expected a list");
    T list{};
    if constexpr (requires { list.resize(0); }) list.resize(json.size());
    require(list.size() == json.size(), "expected a list of ", list.size(), ", not ", json.size());
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = strictly<typename T::value_type>(json[i]);
    return list;
  } else {
    return json.get<T>();
  }
}

}  // namespace pomona::strict_json
