// Lines, names and numbers in label files, whatever the system and locale that saved them.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/core/files.hpp"
#include "pomona/data/labels/limits.hpp"

namespace pomona::labels {

/// Runs `read`, and puts `place` before the message of any error that does not begin with a file inside it. Line
/// breaks in the names that it quotes become spaces.
template <class Read, class... Place>
auto at_place(const Read& read, const Place&... place) {
  try {
    return read();
  } catch (const Error& error) {
    std::string message = error.what();
    if (!message.starts_with((Path(text(place...)) / "").string())) message = text(place..., ": ", message);
    std::ranges::replace_if(
        message, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    throw Error(message);
  }
}

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
inline bool is_blank(char letter) { return letter == ' ' || letter == '\t' || is_line_end(letter); }

inline std::string_view trimmed(std::string_view letters) {
  while (!letters.empty() && is_blank(letters.front())) letters.remove_prefix(1);
  while (!letters.empty() && is_blank(letters.back())) letters.remove_suffix(1);
  return letters;
}

/// Short enough to quote in an error.
inline std::string in_quotes(std::string_view letters) {
  constexpr std::size_t longest = 40;
  return text('\'', letters.substr(0, longest), letters.size() > longest ? "...'" : "'");
}

/// Without its byte-order mark.
inline std::string read_text(const Path& path, std::uintmax_t most_bytes = most_label_bytes) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string bytes = read_file(path, most_bytes);
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  require(!is_utf16, path.string(), ": the file is UTF-16; save it as UTF-8");
  if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());
  return bytes;
}

/// Lines end in LF, CRLF or CR.
class Lines {
 public:
  explicit Lines(std::string_view bytes) : rest_(bytes) {}

  /// With its end.
  std::optional<std::string_view> next() {
    if (rest_.empty()) return std::nullopt;
    auto length = static_cast<std::size_t>(
        std::find_if(rest_.begin(), rest_.end(), [](char letter) { return is_line_end(letter); }) - rest_.begin());
    length += rest_.substr(length).starts_with("\r\n") ? 2 : 1;
    const std::string_view line = rest_.substr(0, length);
    rest_.remove_prefix(line.size());
    require_at_most(++number_, most_objects, "lines");
    return line;
  }

  /// Trimmed, and passing over blank lines and comments.
  std::optional<std::string_view> next_filled() {
    while (const auto line = next()) {
      const std::string_view filled = trimmed(*line);
      if (!filled.empty() && filled != "#" && !filled.starts_with("# ")) return filled;
    }
    return std::nullopt;
  }

  /// Of the last line given, from 1.
  std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
};

inline bool is_utf8(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char letter) { return (letter & 0x80) == 0; })) return true;
  try {
    return !nlohmann::json(bytes).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

/// Also checks the limit on lines, so that a reader can call this before it keeps any.
inline void require_utf8(std::string_view bytes) {
  for (Lines lines(bytes); const auto line = lines.next();) {
    require(is_utf8(*line), "line ", lines.number(), " is in another encoding; save the file as UTF-8");
  }
}

/// Calls `read` on each line that is not blank or a comment. Its errors get the line's number.
template <class Read>
void read_lines(std::string_view bytes, const Read& read) {
  require_utf8(bytes);
  for (Lines lines(bytes); const auto line = lines.next_filled();)
    at_place([&] { read(*line); }, "line ", lines.number());
}

/// One name a line.
inline std::vector<std::string> read_name_list(const Path& path) {
  const std::string bytes = read_text(path);
  std::vector<std::string> names;
  at_place([&] { read_lines(bytes, [&](std::string_view name) { names.emplace_back(name); }); }, path.string());
  return names;
}

/// A finite number with a decimal point, or nothing.
inline std::optional<double> parse_number(std::string_view digits) {
  if (digits.starts_with('+')) digits.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const bool is_whole_text = error == std::errc() && end == digits.data() + digits.size();
  return is_whole_text && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

/// With a decimal point or a decimal comma.
inline double read_number(std::string_view digits) {
  std::optional<double> number = parse_number(digits);
  if (!number) {
    std::string dotted(digits);
    std::ranges::replace(dotted, ',', '.');
    number = parse_number(dotted);
  }
  if (!number) fail(in_quotes(digits), " is not a number");
  return *number;
}

template <class Separates>
std::vector<std::string_view> fields_of(std::string_view line, const Separates& separates) {
  std::vector<std::string_view> fields;
  for (auto start = line.begin(); (start = std::find_if_not(start, line.end(), separates)) != line.end();) {
    const auto end = std::find_if(start, line.end(), separates);
    fields.emplace_back(start, end);
    require_at_most(fields.size(), most_fields_in_a_line, "fields in a line");
    start = end;
  }
  return fields;
}

/// Commas are decimal marks between spaces, and separators between numbers that have decimal points.
inline std::vector<double> read_numbers(std::string_view line) {
  const auto is_gap = [](char letter) { return is_blank(letter) || letter == ';' || letter == '"'; };
  std::vector<std::string_view> fields = fields_of(line, is_gap);
  if (line.find(',') != line.npos) {
    const bool has_points = line.find('.') != line.npos;
    const auto stands_apart = [](std::string_view field) { return field.starts_with(',') || field.ends_with(','); };
    if (has_points || fields.size() == 1 || std::ranges::any_of(fields, stands_apart)) {
      fields = fields_of(line, [&](char letter) { return is_gap(letter) || letter == ','; });
      require(std::ranges::count(line, ',') + 1 == std::ssize(fields) && (has_points || fields.size() == 2),
              "a comma could be a decimal mark or a separator here; write decimal points, with spaces between numbers");
    }
  }
  std::vector<double> numbers(fields.size());
  std::ranges::transform(fields, numbers.begin(), read_number);
  return numbers;
}

}  // namespace pomona::labels
