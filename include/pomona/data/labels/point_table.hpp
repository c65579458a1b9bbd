// A table of centre points, with the columns image, x, y and perhaps class.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "pomona/data/labels/label_file.hpp"
#include "pomona/data/labels/table.hpp"

namespace pomona::labels::point_table {

inline std::optional<std::size_t> photo_column(const Table& table) {
  return table.column({"image", "filename", "file", "photo", "image_name"});
}

inline bool recognises(const Table& table) { return photo_column(table) && table.column({"x"}) && table.column({"y"}); }

inline std::string_view cell_at(const Cells& cells, std::optional<std::size_t> column) {
  return column && *column < cells.size() ? trimmed(cells[*column]) : std::string_view();
}

/// Reads coordinates in any spreadsheet's locale. Whether 1,234 is above a thousand depends on the table's other cells.
class Coordinates {
 public:
  explicit Coordinates(const Table& table) : table_(table) {}

  double read(std::string_view cell) {
    const std::size_t last = cell.find_last_of(".,");
    if (last == cell.npos) return read_number(cell);
    std::string digits(cell);
    const char decimal = could_be_thousands(cell) ? decimal_mark(cell) : cell[last];
    if (const std::size_t group = cell.find(other_mark(decimal)); group != cell.npos) {
      require(could_be_thousands(cell.substr(0, cell.find(decimal))), in_quotes(cell), " is not a number");
      digits.erase(group, 1);
    }
    return read_number(digits);
  }

 private:
  static char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

  /// No photo is 100,000 pixels wide.
  static bool could_be_thousands(std::string_view cell) {
    if (cell.starts_with('-')) cell.remove_prefix(1);
    const std::size_t mark = cell.find_first_not_of("0123456789");
    return (mark == 1 || mark == 2) && cell[0] != '0' && cell.size() == mark + 4 &&
           (cell[mark] == '.' || cell[mark] == ',') && std::ranges::all_of(cell.substr(mark + 1), is_digit);
  }

  char decimal_mark(std::string_view doubtful) {
    if (!marks_seen_) {
      marks_seen_.emplace();
      const std::size_t x = *table_.column({"x"}), y = *table_.column({"y"});
      table_.read_rows([&](const Cells& cells) {
        for (const std::string_view cell : {cell_at(cells, x), cell_at(cells, y)}) {
          const std::size_t last = cell.find_last_of(".,");
          if (last == cell.npos || could_be_thousands(cell)) continue;
          if (marks_seen_->find(cell[last]) == std::string::npos) *marks_seen_ += cell[last];
        }
      });
    }
    if (marks_seen_->size() == 1) return marks_seen_->front();
    require(table_.delimiter == ',' && doubtful.find('.') != doubtful.npos, in_quotes(doubtful),
            " could have a decimal mark or a thousands separator; save the numbers without separators, or with two "
            "decimals");
    return '.';
  }

  const Table& table_;
  std::optional<std::string> marks_seen_;
};

/// A row that names a photo and no point lists a photo with no objects.
inline LabelFile read(const Table& table) {
  require(!table.column({"width", "height", "w", "h"}),
          "with a width or height column, x and y could be a box's corner; remove it if they are centre points");
  const auto image = photo_column(table), x = table.column({"x"}), y = table.column({"y"});
  const auto label = table.column({"class", "label", "class_name", "category"});
  Coordinates coordinates(table);
  LabelFile file;
  table.read_rows([&](const Cells& cells) {
    require(cells.size() <= table.columns.size(), "there are more cells than columns; ",
            "a decimal comma, or a name that holds the separator, needs quotes");
    require(!cell_at(cells, image).empty(), "the row names no image");
    ListedPhoto& photo = file.photo_named(std::string(cell_at(cells, image)));
    if (cell_at(cells, x).empty() && cell_at(cells, y).empty()) return;
    Mark mark = Mark::point(coordinates.read(cell_at(cells, x)), coordinates.read(cell_at(cells, y)));
    mark.label = file.label_of(std::string(cell_at(cells, label)));
    photo.marks.push_back(mark);
  });
  file.sort_classes();
  return file;
}

}  // namespace pomona::labels::point_table
