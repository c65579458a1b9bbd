// Photos with a class for every pixel, whatever format they came in. Pixels stay on disk until they are asked for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "pomona/core/files.hpp"
#include "pomona/data/dataset.hpp"
#include "pomona/data/image.hpp"
#include "pomona/data/mask.hpp"

namespace pomona {

struct MaskedPhoto {
  Path path;  ///< The photo's file, or the label file that embeds it.
  std::string name;
  Extent size;
  std::vector<std::int64_t> pixel_counts;  ///< One for each class. The other pixels are ignored.
  std::function<Image()> photo_reader;
  std::function<Mask()> mask_reader;
};

/// Upright. Any thread may call this, and `read_mask`.
inline Image read_photo(const MaskedPhoto& photo) {
  Image image = photo.photo_reader();
  require(image.size() == photo.size, photo.path.string(), ": the photo has changed since it was loaded");
  return image;
}

/// Upright, and holding only the dataset's classes and `Mask::ignored`.
inline Mask read_mask(const MaskedPhoto& photo) {
  Mask mask = photo.mask_reader();
  require(mask.size() == photo.size, photo.path.string(), ": its mask has changed since it was loaded");
  return mask;
}

struct MaskDataset {
  std::vector<std::string> classes;   ///< The first is the background.
  std::vector<MaskedPhoto> photos;    ///< In capture order, as far as their names tell.
  std::vector<std::string> warnings;  ///< A line for each finding.
  std::vector<Finding> findings;

  /// One for each class.
  std::vector<std::int64_t> pixel_counts() const {
    std::vector<std::int64_t> counts(classes.size());
    for (const MaskedPhoto& photo : photos) {
      for (std::size_t label = 0; label < counts.size(); ++label) counts[label] += photo.pixel_counts.at(label);
    }
    return counts;
  }
};

struct MaskSplit {
  MaskDataset train;
  MaskDataset test;
};

/// The first 30% are the test set, as in Lin et al. 2022. Shuffling would put near-identical frames on both sides.
inline MaskSplit split_as_paper(MaskDataset dataset) {
  const auto count = std::ssize(dataset.photos);
  require(count >= 2, "a training set and a test set need at least 2 photos; got ", count);
  const auto first_to_train = dataset.photos.begin() + std::max<std::ptrdiff_t>(1, count * 3 / 10);
  MaskDataset test{dataset.classes, {dataset.photos.begin(), first_to_train}, dataset.warnings, dataset.findings};
  dataset.photos.erase(dataset.photos.begin(), first_to_train);
  return {std::move(dataset), std::move(test)};
}

}  // namespace pomona
