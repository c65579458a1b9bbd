// JSON as labelling programs write it, with errors that a labeller can act on.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/core/shape.hpp"

namespace pomona::labels {

using Json = nlohmann::json;

inline constexpr std::string_view formats_read = "labels are read from COCO JSON and from VIA 1 or 2 JSON";

/// `advice` ends the error for what is not JSON.
inline Json parse_json(std::string_view bytes, std::string_view advice = formats_read) {
  require(bytes.find_first_not_of(" \t\r\n") != std::string_view::npos, "the file is empty");
  try {
    return Json::parse(bytes);
  } catch (const Json::parse_error& error) {
    require(error.byte <= bytes.size(), "the file is cut off: its JSON ends too early");
    const std::string_view before = bytes.substr(0, error.byte - 1);
    fail("not JSON in UTF-8 at line ", std::ranges::count(before, '\n') + 1, ", column ",
         before.size() - before.rfind('\n'), "; ", advice);
  } catch (const Json::out_of_range&) {
    fail("the file holds a number that is too large");
  }
}

inline bool is_utf8(const std::string& bytes) {
  try {
    return !Json(bytes).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

/// The keys that lie `depth` objects deep, in the file's order, which Json forgets. (ordered_json keeps it, but takes
/// quadratic time.)
inline std::vector<std::string> keys_in_file_order(std::string_view bytes, int depth) {
  std::vector<std::string> keys;
  const Json nothing_kept = Json::parse(bytes, [&](int at, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::key && at == depth) keys.push_back(parsed.get<std::string>());
    return event != Json::parse_event_t::key;
  });
  return keys;
}

/// Null where the key is absent or `object` is no object.
inline const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

[[noreturn]] inline void refuse(const Json& value, std::string_view key, std::string_view expected) {
  require(!value.is_null(), "'", key, "' is missing");
  fail("'", key, "' must be ", expected, ", not ",
       value.is_structured() ? text("an ", value.type_name()) : value.dump());
}

/// Some programs write numbers in quotes.
inline double as_number(const Json& value, std::string_view key) {
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) {
    const auto& digits = value.get_ref<const std::string&>();
    double number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error == std::errc() && end == digits.data() + digits.size() && std::isfinite(number)) return number;
  }
  refuse(value, key, "a number");
}

inline std::vector<double> as_numbers(const Json& list, std::string_view key) {
  if (!list.is_array()) refuse(list, key, "a list of numbers");
  std::vector<double> numbers;
  numbers.reserve(list.size());
  for (const Json& value : list) numbers.push_back(as_number(value, key));
  return numbers;
}

inline double number(const Json& object, std::string_view key) { return as_number(member(object, key), key); }

inline std::vector<double> numbers(const Json& object, std::string_view key) {
  return as_numbers(member(object, key), key);
}

/// Programs leave a value out as null, "" or [].
inline double number_or_zero(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  const bool is_blank = value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
  return is_blank ? 0 : as_number(value, key);
}

/// A photo's size. Nothing where either side is left out or zero.
inline std::optional<Extent> declared_size(const Json& object, std::string_view width_key,
                                           std::string_view height_key) {
  const auto side = [&](std::string_view key) {
    const double pixels = number_or_zero(object, key);
    if (pixels < 0 || pixels > std::numeric_limits<int>::max()) refuse(member(object, key), key, "a count of pixels");
    return static_cast<int>(pixels);
  };
  const Extent size{side(height_key), side(width_key)};
  return size.area() > 0 ? std::optional(size) : std::nullopt;
}

inline const std::string& string(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (!value.is_string()) refuse(value, key, "text");
  return value.get_ref<const std::string&>();
}

inline const Json& list(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (!value.is_array()) refuse(value, key, "a list");
  return value;
}

inline std::string trimmed(std::string name) {
  name.erase(name.find_last_not_of(" \t\r\n") + 1);
  return name.erase(0, name.find_first_not_of(" \t\r\n"));
}

/// A typed name without the spaces around it. Empty unless the value is text or a number.
inline std::string as_name(const Json& value) {
  if (!value.is_string()) return value.is_number() ? value.dump() : "";
  return trimmed(value.get<std::string>());
}

}  // namespace pomona::labels
