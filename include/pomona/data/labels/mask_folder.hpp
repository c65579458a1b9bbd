// A folder that holds images/ and masks/, whose files are matched by stem. A mask's values are class indices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "pomona/data/image_file.hpp"
#include "pomona/data/labels/locate_photo.hpp"
#include "pomona/data/labels/raw_mask.hpp"
#include "pomona/data/mask_file.hpp"

namespace pomona::labels::mask_folder {

using Names = std::vector<std::string>;

inline bool recognises(const Path& folder) { return is_folder(folder / "images") && is_folder(folder / "masks"); }

/// Keyed by the path within `folder`, less the extension.
inline std::map<Path, Path> files_by_stem(const Path& folder) {
  std::map<Path, Path> files;
  for (const Path& file : photo_search::photos_under(folder)) {
    const auto [earlier, is_new] = files.emplace(file.lexically_relative(folder).replace_extension(), file);
    require(is_new, earlier->second.string(), " and ", file.string(), " have the same stem; keep one");
  }
  return files;
}

struct Pair {
  Path photo;
  Path mask;
};

inline std::vector<Pair> pair_files(const Path& folder) {
  const std::map<Path, Path> photos = files_by_stem(folder / "images"), masks = files_by_stem(folder / "masks");
  std::vector<Pair> pairs;
  for (const auto& [stem, photo] : photos) {
    require(masks.contains(stem), photo.string(), ": this photo has no mask ", (folder / "masks" / stem).string(),
            ".png");
    pairs.push_back({photo, masks.at(stem)});
  }
  for (const auto& [stem, mask] : masks)
    require(photos.contains(stem), mask.string(), ": this mask has no photo in images/");
  require(!pairs.empty(), folder.string(), ": there are no photos in images/");
  return pairs;
}

struct CheckedMask {
  RawMask raw;
  bool has_palette = false;

  bool holds_255() const { return raw.value_counts[Mask::ignored] > 0; }

  /// The highest value below 255, or 0.
  std::size_t highest_index() const {
    std::size_t index = Mask::ignored - 1;
    while (index > 0 && raw.value_counts[index] == 0) --index;
    return index;
  }

  bool is_black_and_white() const { return !has_palette && highest_index() == 0; }
};

inline CheckedMask check_pair(const Path& folder, const Pair& pair) {
  RawMask raw{pair.mask,
              {.path = pair.photo,
               .name = pair.photo.lexically_relative(folder / "images").generic_string(),
               .photo_reader = [path = pair.photo] { return read_image(path); },
               .mask_reader = [path = pair.mask] { return read_mask(path); }},
              read_image_header(pair.photo)};
  const mask_file::Samples samples = mask_file::read(pair.mask);
  raw.measure(mask_file::as_mask(samples, pair.mask.string()));
  return {std::move(raw), samples.has_palette()};
}

/// One name a line. None if there is no such file.
inline Names read_class_list(const Path& path) {
  if (!is_file(path)) return {};
  Names names = read_name_list(path);
  at_place([&] { require_valid_classes(names); }, path.string());
  return names;
}

/// What the masks' indices are called. Where classes.txt names some of the classes asked for, it knows their order.
inline Names index_names(const Path& folder, const Names& asked, bool is_binary, Findings& findings) {
  Names listed = read_class_list(folder / "classes.txt");
  const auto is_asked = [&](const std::string& name) { return index_of(asked, name) < asked.size(); };
  if (!listed.empty() && (asked.empty() || std::all_of(listed.begin() + 1, listed.end(), is_asked))) return listed;
  if (!listed.empty()) findings.note("class lists passed over for the names " + comma_separated(asked), "classes.txt");
  if (!asked.empty()) return asked;
  const std::string background(background_class);
  return is_binary ? Names{background, "fruit"} : Names{background, "branch", "fruit"};
}

inline MaskDataset load_masks(const Path& folder, const MaskOptions& options, Findings& findings) {
  std::vector<CheckedMask> masks =
      check_in_parallel(pair_files(folder), [&](const Pair& pair) { return check_pair(folder, pair); });
  // One mask cannot tell: among masks of several classes, it may hold only background and an area to ignore.
  const bool is_binary = std::ranges::all_of(masks, &CheckedMask::is_black_and_white) &&
                         std::ranges::any_of(masks, &CheckedMask::holds_255);
  const Names names = index_names(folder, options.classes, is_binary, findings);
  require(!is_binary || names.size() == 2, folder.string(), ": the masks hold only 0 and 255, and 255 could be any of ",
          comma_separated(Names(names.begin() + 1, names.end())), "; write a classes.txt of two lines, ",
          background_class, " and that class");
  MaskDataset dataset{options.classes.empty() ? names : options.classes};

  ByValue<std::uint8_t> classes{};
  std::fill(classes.begin() + 1, classes.end(), Mask::ignored);
  for (std::size_t index = 1; index < names.size(); ++index) classes[index] = index_of(dataset.classes, names[index]);
  if (is_binary) classes[Mask::ignored] = classes[1];
  const std::string meaning_of_255 = is_binary ? "masks in which 255 is " + names[1] + ", as all hold only 0 and 255"
                                               : "masks in which 255 marks pixels to ignore";

  for (CheckedMask& mask : masks) {
    require(mask.highest_index() < names.size(), mask.raw.file.string(), ": the mask holds the unknown class ",
            mask.highest_index(), "; the classes, from 0, are ", comma_separated(names),
            ". Name them all with --classes or in classes.txt");
    if (mask.holds_255()) findings.note(meaning_of_255, mask.raw.file.filename().string());
    dataset.photos.push_back(
        resolve_mask(std::move(mask.raw), classes, dataset.classes.size(), options.stored_frame, findings));
  }
  return dataset;
}

}  // namespace pomona::labels::mask_folder
