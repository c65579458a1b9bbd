// A table as spreadsheets save it: commas, semicolons or tabs, empty rows, and perhaps a title above the header.
#pragma once

#include <csv.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/data/find_photos.hpp"
#include "pomona/data/labels/text.hpp"

namespace pomona::labels {

using Cells = std::vector<std::string>;

/// Splits text into rows with libcsv, a line at a time.
class Rows {
 public:
  Rows(Lines lines, char delimiter, bool trim) : lines_(lines), delimiter_(delimiter) {
    constexpr std::size_t buffer_growth = 64 << 10;
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, delimiter);
    csv_set_blk_size(&parser_, buffer_growth);
    csv_set_space_func(
        &parser_, trim ? +[](unsigned char letter) -> int { return letter == ' '; } : +[](unsigned char /*letter*/) {
          return 0;
        });
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { csv_free(&parser_); }

  /// Moves to the next row that is not empty, less any empty cells at its end.
  bool next() {
    while (read_row()) {
      while (!cells_.empty() && trimmed(cells_.back()).empty()) cells_.pop_back();
      if (!cells_.empty()) return true;
    }
    return false;
  }

  /// Whether the text ended inside a quoted cell.
  bool has_open_quote() { return csv_error(&parser_) == CSV_EPARSE; }
  const Cells& cells() const { return cells_; }
  std::size_t line() const { return first_line_; }

 private:
  bool read_row() {
    cells_.clear();
    first_line_ = lines_.number() + 1;
    for (is_whole_ = false; !is_whole_;) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) {
        csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
        csv_fini(&parser_, add_cell, end_row, this);
        return is_whole_;
      }
      require_at_most(cells_.size() + std::ranges::count(*line, delimiter_), most_fields_in_a_line, "fields in a line");
      if (csv_parse(&parser_, line->data(), line->size(), add_cell, end_row, this) < line->size())
        throw std::bad_alloc();
    }
    return true;
  }

  static void add_cell(void* letters, std::size_t count, void* rows) {
    static_cast<Rows*>(rows)->cells_.emplace_back(std::string_view(static_cast<const char*>(letters), count));
  }
  static void end_row(int /*letter*/, void* rows) { static_cast<Rows*>(rows)->is_whole_ = true; }

  Lines lines_;
  char delimiter_;
  csv_parser parser_{};
  Cells cells_;
  std::size_t first_line_ = 0;
  bool is_whole_ = false;
};

struct Table {
  std::string_view bytes;
  char delimiter = ',';
  Cells columns;  ///< In lower case, without spaces, underscores, # or a unit in brackets.
  std::size_t header_line = 0;
  bool is_padded = false;  ///< A space follows each delimiter. Otherwise one may belong to a file name.

  /// The column with the first of these names that there is.
  std::optional<std::size_t> column(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      const auto found = std::find(columns.begin(), columns.end(), as_column(name));
      if (found == columns.end()) continue;
      require(std::count(found, columns.end(), *found) == 1, "line ", header_line, ": two columns are called ", name);
      return found - columns.begin();
    }
    return std::nullopt;
  }

  /// Calls `read` on the cells of each row below the header. Its errors get the line's number.
  template <class Read>
  void read_rows(const Read& read) const {
    require_utf8(bytes);
    Lines lines(bytes);
    while (lines.number() < header_line) lines.next();
    Rows rows(lines, delimiter, is_padded);
    while (rows.next()) {
      if (as_column(rows.cells()[0]) == columns[0] && as_columns(rows.cells()) == columns) continue;
      at_place([&] { read(rows.cells()); }, "line ", rows.line());
    }
    require(!rows.has_open_quote(), "line ", rows.line(), ": a quote is never closed");
  }

  static std::string as_column(std::string_view cell) {
    std::string name(cell.substr(0, cell.find_first_of("([")));
    std::erase_if(name, [](char letter) { return is_blank(letter) || letter == '_' || letter == '#'; });
    return lower_case(name);
  }

  static Cells as_columns(Cells cells) {
    for (std::string& cell : cells) cell = as_column(cell);
    return cells;
  }
};

/// The table whose header is the first line that `accepts` takes for one.
template <class Accepts>
std::optional<Table> find_table(std::string_view bytes, const Accepts& accepts) {
  constexpr std::size_t most_title_lines = 50, longest_header = 64 << 10;
  for (Lines lines(bytes.substr(0, longest_header)); const auto line = lines.next();) {
    if (lines.number() > most_title_lines) break;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      if (line->find(delimiter) == line->npos) continue;
      Rows header(Lines(*line), delimiter, true);
      if (!header.next()) continue;
      const bool is_padded = line->find(std::string{delimiter, ' '}) != line->npos;
      Table table{bytes, delimiter, Table::as_columns(header.cells()), lines.number(), is_padded};
      if (accepts(table)) return table;
    }
  }
  return std::nullopt;
}

}  // namespace pomona::labels
