// The options of `check`.
#pragma once

#include "../check.hpp"
#include "data.hpp"

namespace cli {

inline void add_check(Program& program) {
  auto& arguments = program.arguments<CheckArguments>();
  CLI::App& parser = program.command("check", "Report what labels hold, and draw what training will see",
                                     [&] { return check(arguments); });
  parser.add_option("DATA", arguments.labels, "Label files or folders; several are searched for shared photos")
      ->required();
  add_reading_options(parser, arguments.data);
  parser.add_flag("--masks", arguments.masks, "Read LabelMe files as a segmenter would");
  add_classes(parser, arguments.data.classes, "The names of a mask's indices, background first, with commas between");
  parser.add_option("--out", arguments.out, "A folder for the labelled pictures and check.json");
  parser.add_option("--tile", arguments.tile, "Draw the photos as tiles of this many pixels")
      ->check(side_range)
      ->needs("--out");
}

}  // namespace cli
