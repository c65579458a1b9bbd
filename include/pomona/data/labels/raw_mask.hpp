// What the mask formats share. Each reads all its files once, as raw masks, and only then decides which class each
// value stands for, because that depends on the whole dataset.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pomona/core/prefetch.hpp"
#include "pomona/data/labels/resolve.hpp"
#include "pomona/data/mask_dataset.hpp"

namespace pomona {

struct MaskOptions {
  double line_width = 0;             ///< The width, in pixels, of the branch that a line stands for.
  std::vector<std::string> classes;  ///< The dataset's classes, background first: a trained model's, say.
  bool stored_frame = false;         ///< As in `LoadOptions`.
};

namespace labels {

inline constexpr std::string_view mask_formats_read =
    "masks are read from LabelMe files, and from a folder that holds images/ and masks/";
inline constexpr std::string_view background_class = "background";

template <class Entry>
using ByValue = std::array<Entry, Mask::ignored + 1>;

/// A photo and its mask, whose values are not yet classes and whose frame is perhaps not upright.
struct RawMask {
  Path file;  ///< The file that holds the labels.
  MaskedPhoto photo;
  ImageHeader header;
  Extent size;
  ByValue<std::int64_t> value_counts{};

  void measure(const Mask& mask) {
    size = mask.size();
    for (const std::uint8_t value : mask.labels) ++value_counts[value];
  }
};

/// `check(item)` for every item, on several threads. The error thrown is that of the first item to have one.
template <class Item, class Check>
auto check_in_parallel(const std::vector<Item>& items, const Check& check) {
  using Result = decltype(check(items.front()));
  Prefetch<Result> running(std::ssize(items), decoding_threads(), [&](Index i) { return check(items[i]); });
  std::vector<Result> results;
  while (results.size() < items.size()) results.push_back(running.next());
  return results;
}

inline void require_valid_classes(const std::vector<std::string>& classes) {
  require(classes.size() >= 2 && classes.size() <= Mask::ignored,
          "there must be from 2 to 255 classes, counting the background; got ", classes.size());
  for (const std::string& name : classes) {
    require(!name.empty(), "a class has no name");
    require(std::ranges::count(classes, name) == 1, "the class '", name, "' is named twice");
  }
}

/// The photo with a mask that is upright and holds `class_of` each value.
inline MaskedPhoto resolve_mask(RawMask raw, const ByValue<std::uint8_t>& class_of, std::size_t classes,
                                bool stored_frame, Findings& findings) {
  MaskedPhoto photo = std::move(raw.photo);
  const ListedPhoto listed{.name = photo.name, .declared_size = raw.size};
  const bool turn =
      at_place([&] { return is_in_stored_frame(listed, raw.header, {.stored_frame = stored_frame}, findings); },
               raw.file.string());
  photo.size = raw.header.upright();
  photo.pixel_counts.resize(classes);
  for (std::size_t value = 0; value < class_of.size(); ++value) {
    if (class_of[value] != Mask::ignored) photo.pixel_counts[class_of[value]] += raw.value_counts[value];
  }
  const Orientation orientation = turn ? raw.header.orientation : Orientation{};
  photo.mask_reader = [read_raw = std::move(photo.mask_reader), class_of, orientation] {
    Mask mask = read_raw();
    for (std::uint8_t& value : mask.labels) value = class_of[value];
    return orientation.upright(mask);
  };
  return photo;
}

}  // namespace labels
}  // namespace pomona
