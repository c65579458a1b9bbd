// Reads labels for segmentation: LabelMe files, or a folder that holds images/ and masks/.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/data/labels/labelme_masks.hpp"
#include "pomona/data/labels/mask_folder.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/data/natural_order.hpp"

namespace pomona {
namespace labels {

inline constexpr double widest_line = 10'000;

/// The JSON files in a folder, or else the path itself.
inline std::vector<Path> label_files_at(const Path& path) {
  if (!is_folder(path)) return {path};
  std::vector<Path> files = entries_of(path);
  std::erase_if(files, [](const Path& file) { return lower_case_extension(file) != ".json"; });
  return files;
}

}  // namespace labels

/// Whether `load_mask_dataset` is the reader for this path. What cannot be read is not.
inline bool is_mask_dataset(const Path& path) {
  using namespace labels;
  const auto is_labelme = [](const Path& file) { return labelme::recognises(labelme::parse_file(file)); };
  try {
    return mask_folder::recognises(path) || std::ranges::any_of(label_files_at(path), is_labelme);
  } catch (const Error&) {
    return false;
  }
}

namespace labels {

inline MaskDataset load_any_masks(const Path& path, const MaskOptions& options, Findings& findings) {
  if (mask_folder::recognises(path)) return mask_folder::load_masks(path, options, findings);
  const std::vector<Path> files = label_files_at(path);
  if (is_folder(path) && !is_mask_dataset(path)) {
    std::vector<std::string> parts;
    for (const Path& entry : entries_of(path)) {
      if (is_folder(entry) && is_mask_dataset(entry)) parts.push_back(entry.string());
    }
    require(parts.empty(), path.string(), ": the labels are in the folders inside it; name one of ",
            comma_separated(parts));
    require(!files.empty(), path.string(), ": there are no labels in this folder; ", mask_formats_read);
  }
  return labelme::load_masks(path, files, options, findings);
}

/// What is valid, but more often a mistake in labelling.
inline void note_likely_slips(const MaskDataset& dataset, Findings& findings) {
  const std::vector<std::int64_t> counts = dataset.pixel_counts();
  for (std::size_t label = 0; label < counts.size(); ++label) {
    if (counts[label] == 0) findings.note("classes that no pixel has", dataset.classes[label]);
  }
  note_alike_classes(dataset.classes, findings);
  for (const MaskedPhoto& photo : dataset.photos) {
    if (photo.pixel_counts[0] == photo.size.area()) findings.note("photos that are all background", photo.name);
  }
}

}  // namespace labels

/// Checks every mask, and that every photo is there and whole. What was assumed or dropped is in the warnings.
inline MaskDataset load_mask_dataset(const Path& path, const MaskOptions& options = {}) {
  require(options.line_width >= 0 && options.line_width <= labels::widest_line,
          "--line-width must be positive and at most ", labels::widest_line, " pixels, not ", options.line_width);
  if (!options.classes.empty()) labels::require_valid_classes(options.classes);
  labels::Findings findings;
  MaskDataset dataset = labels::load_any_masks(path, options, findings);
  std::ranges::stable_sort(dataset.photos, {}, [](const MaskedPhoto& photo) { return natural_key(photo.name); });
  labels::note_likely_slips(dataset, findings);
  std::move(findings).hand_to(dataset, path);
  return dataset;
}

}  // namespace pomona
