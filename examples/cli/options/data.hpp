// The options that name labelled data.
#pragma once

#include "../data.hpp"
#include "program.hpp"

namespace cli {

inline void add_data(CLI::App& parser, DataArguments& data) {
  parser
      .add_option("--data", data.labels,
                  "A COCO or VIA file; for a segmenter, a LabelMe folder or images/ beside masks/")
      ->required();
  parser.add_option("--point-box", data.point_box, "The side of the box around a point, in the photo's pixels")
      ->check(CLI::Range(1.0, 1e5));
  parser.add_option("--class-attribute", data.class_attribute, "Which VIA attribute holds the class");
  parser.add_option("--line-width", data.line_width, "The width of the branch that a LabelMe line stands for")
      ->check(CLI::Range(1.0, 1e4));
  parser.add_flag("--paper-split", data.paper_split,
                  "Of a segmenter's folder, test on the first 30% and train on the rest");
}

}  // namespace cli
