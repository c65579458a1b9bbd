// Pieces of HTML. Any string that becomes an Html is escaped, so a name from a user's file cannot become markup.
#pragma once

#include <iomanip>
#include <optional>
#include <string>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/core/portable.hpp"

namespace pomona {

class Html {
 public:
  Html() = default;
  Html(const char* words) : Html(std::string(words)) {}
  Html(const std::string& words) {
    for (const char letter : words) {
      switch (letter) {
        case '<': markup_ += "&lt;"; break;
        case '>': markup_ += "&gt;"; break;
        case '&': markup_ += "&amp;"; break;
        case '"': markup_ += "&quot;"; break;
        default: markup_ += letter;
      }
    }
  }

  /// For markup that holds none of a user's text.
  static Html trusted(std::string markup) {
    Html piece;
    piece.markup_ = std::move(markup);
    return piece;
  }

  const std::string& markup() const { return markup_; }

  Html& operator+=(const Html& next) {
    markup_ += next.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& next) { return std::move(first += next); }

 private:
  std::string markup_;
};

namespace html {

/// `opening` is the element's name and its attributes, and is trusted.
inline Html tag(const std::string& opening, const Html& content = {}) {
  return Html::trusted('<' + opening + '>' + content.markup() + "</" + opening.substr(0, opening.find(' ')) + '>');
}

using Row = std::vector<Html>;

inline Html table(const Row& titles, const std::vector<Row>& rows) {
  const auto line = [](const char* cell, const Row& row) {
    Html cells;
    for (const Html& content : row) cells += tag(cell, content);
    return tag("tr", cells) + "\n";
  };
  Html body;
  for (const Row& row : rows) body += line("td", row);
  return tag("div class=table tabindex=0", tag("table", tag("thead", line("th", titles)) + tag("tbody", body)));
}

inline std::string fixed(std::optional<double> value, int places = 3) {
  return value ? text(std::fixed, std::setprecision(places), *value) : "n/a";
}

inline std::optional<double> share(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

inline std::string percent(std::optional<double> part) { return part ? fixed(100 * *part, 1) + '%' : "n/a"; }

/// With commas between the thousands.
inline std::string grouped(Index count) {
  std::string digits = text(count);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(digits.begin() + place, ',');
  return digits;
}

inline std::string count_of(Index count, const std::string& thing) {
  return text(grouped(count), ' ', thing, count == 1 ? "" : "s");
}

}  // namespace html
}  // namespace pomona
