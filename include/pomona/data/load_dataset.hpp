// Reads a label file, whose format is recognised by its content.
#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "pomona/data/dataset.hpp"
#include "pomona/data/find_photos.hpp"
#include "pomona/data/labels/coco.hpp"
#include "pomona/data/labels/labelme.hpp"
#include "pomona/data/labels/resolve.hpp"
#include "pomona/data/labels/via.hpp"

namespace pomona {

namespace labels {

inline LabelFile read_any_format(std::string_view bytes, const LoadOptions& options) {
  const Json root = parse_json(bytes);
  if (via::recognises(root)) return via::read(root, bytes, options);
  if (coco::recognises(root)) return coco::read(root);
  require(!via::is_version_3(root), "this is a VIA 3 project; ", formats_read);
  require(!labelme::recognises(root), "this is a LabelMe file; ", formats_read);
  fail("this JSON is in no known label format; ", formats_read);
}

}  // namespace labels

/// Checks that every photo is there and whole, but decodes none. What was repaired or dropped is in the warnings.
inline Dataset load_dataset(const Path& path, const LoadOptions& options = {}) {
  require(options.point_box >= 0 && std::isfinite(options.point_box), "--point-box must be a positive size, not ",
          options.point_box);
  require(!is_folder(path), path.string(), ": this is a folder; ", labels::formats_read);
  const std::string bytes = read_file(path, most_label_bytes);
  const auto load = [&] { return labels::resolve(labels::read_any_format(bytes, options), path, options); };
  return labels::at_place(load, path.string());
}

}  // namespace pomona
