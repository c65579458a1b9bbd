// The options that name labelled data.
#pragma once

#include "../data.hpp"
#include "program.hpp"

namespace cli {

inline void add_reading_options(CLI::App& parser, DataArguments& data) {
  parser.add_option("--split", data.split, "Which part of a YOLO file, or of a folder with train/ and val/")
      ->check(CLI::IsMember({"train", "val", "test"}));
  parser.add_option("--point-box", data.point_box, "The side of the box around a point, in the photo's pixels")
      ->check(CLI::Range(1.0, 1e5));
  parser.add_option("--class-attribute", data.class_attribute, "Which VIA attribute holds the class");
  parser.add_option("--line-width", data.line_width, "The width of the branch that a LabelMe line stands for")
      ->check(CLI::Range(1.0, 1e4));
  parser.add_flag("--stored-frame", data.stored_frame, "The labels were drawn without obeying EXIF orientation");
}

inline void add_data(CLI::App& parser, DataArguments& data) {
  parser
      .add_option("--data", data.labels,
                  "A label file or folder; for a segmenter, a LabelMe folder or images/ beside masks/")
      ->required();
  add_reading_options(parser, data);
  parser.add_flag("--paper-split", data.paper_split,
                  "Of a segmenter's folder, test on the first 30% and train on the rest");
}

}  // namespace cli
