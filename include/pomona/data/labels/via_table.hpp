// The VGG Image Annotator's CSV, versions 1 and 2: a row for each region, whose shape and attributes are JSON.
#pragma once

#include <string>
#include <string_view>

#include "pomona/data/labels/table.hpp"
#include "pomona/data/labels/via.hpp"

namespace pomona::labels::via_table {

inline bool recognises(const Table& table) {
  return table.column({"filename"}) && table.column({"region_shape_attributes"}) && table.column({"region_attributes"});
}

inline Json parse_cell(std::string_view cell, const char* column) {
  if (cell.empty()) return Json::object();
  return at_place([&] { return parse_json(cell, "VIA writes JSON here, with doubled quotes"); }, column);
}

inline LabelFile read(const Table& table, const LoadOptions& options) {
  const std::size_t name_column = *table.column({"filename"}),
                    shape_column = *table.column({"region_shape_attributes"}),
                    attribute_column = *table.column({"region_attributes"});
  const std::optional<std::size_t> count_column = table.column({"region_count"});
  LabelFile file;
  via::Classes classes;
  table.read_rows([&](const Cells& cells) {
    require(cells.size() > std::max(name_column, shape_column), "the row has only ", cells.size(), " cells");
    // VIA never quotes the file name, so each comma in it adds a cell.
    const std::size_t added = cells.size() - std::min(cells.size(), table.columns.size());
    std::string name = cells[name_column];
    for (std::size_t i = 1; i <= added; ++i) name.append(1, table.delimiter).append(cells[name_column + i]);
    const auto cell_in = [&](std::size_t column) {
      const std::size_t at = column + (column > name_column ? added : 0);
      return at < cells.size() ? trimmed(cells[at]) : std::string_view();
    };
    ListedPhoto& photo = file.photo_named(std::string(trimmed(name)));
    const Json shape = parse_cell(cell_in(shape_column), "region_shape_attributes");
    if (shape.empty()) {
      require(!count_column || parse_number(cell_in(*count_column)).value_or(0) == 0, "the region has no shape");
      return;
    }
    photo.marks.push_back(classes.read_region(shape, parse_cell(cell_in(attribute_column), "region_attributes")));
  });
  classes.settle(file, options.class_attribute);
  return file;
}

}  // namespace pomona::labels::via_table
