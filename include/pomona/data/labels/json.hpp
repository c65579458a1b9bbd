// JSON as labelling programs write it, with errors that a labeller can act on.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/core/json_scan.hpp"
#include "pomona/data/labels/text.hpp"

namespace pomona::labels {

using Json = nlohmann::json;

/// Calls `visit(depth, key)` on every key, still in its quotes, and checks the limits on the way.
template <class Visit>
void scan_keys(std::string_view bytes, const Visit& visit) {
  std::size_t values = 0;
  scan_json(bytes, [&](char mark, std::ptrdiff_t depth, std::string_view last_text) {
    if (mark == ':') {
      visit(depth, last_text);
    } else {
      require_shallow(depth);
      require_at_most(++values, most_values, "values");
    }
  });
}

/// An object has one of these keys in COCO, VIA and LabelMe.
inline void require_json_within_limits(std::string_view bytes) {
  std::size_t objects = 0;
  scan_keys(bytes, [&](std::ptrdiff_t /*depth*/, std::string_view key) {
    if (key == R"("category_id")" || key == R"("shape_attributes")" || key == R"("points")") {
      require_at_most(++objects, most_objects, "objects");
    }
  });
}

/// `advice` ends the error for what is not JSON.
inline Json parse_json(std::string_view bytes, std::string_view advice) {
  require_json_within_limits(bytes);
  require(!trimmed(bytes).empty(), "the file is empty");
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

/// The keys that lie `depth` objects deep, in the file's order, which Json forgets. (ordered_json keeps it, but takes
/// quadratic time.)
inline std::vector<std::string> keys_in_file_order(std::string_view bytes, int depth) {
  std::vector<std::string> keys;
  scan_keys(bytes, [&](std::ptrdiff_t at, std::string_view key) {
    if (at == depth) keys.push_back(Json::parse(key).get<std::string>());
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
    if (const std::optional<double> number = parse_number(value.get_ref<const std::string&>())) return *number;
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
  const bool is_left_out = value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
  return is_left_out ? 0 : as_number(value, key);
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

/// A typed name without the spaces around it. Empty unless the value is text or a number.
inline std::string as_name(const Json& value) {
  if (!value.is_string()) return value.is_number() ? value.dump() : "";
  return std::string(trimmed(value.get_ref<const std::string&>()));
}

}  // namespace pomona::labels
