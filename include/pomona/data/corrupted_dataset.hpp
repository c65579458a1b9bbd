// A dataset whose photos are corrupted as they are read, at their own size and before any tiling.
#pragma once

#include <memory>

#include "pomona/data/corrupt.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/data/read_photo.hpp"

namespace pomona {

inline Dataset corrupted(Dataset dataset, const Corruption& corruption) {
  const auto shared = std::make_shared<const Corruption>(corruption);
  for (Photo& photo : dataset.photos) {
    photo.reader = [shared, clean = Photo{.path = photo.path, .reader = photo.reader}] {
      return (*shared)(read_photo(clean));
    };
  }
  return dataset;
}

inline MaskDataset corrupted(MaskDataset dataset, const Corruption& corruption) {
  const auto shared = std::make_shared<const Corruption>(corruption);
  for (MaskedPhoto& photo : dataset.photos)
    photo.photo_reader = [shared, clean = photo.photo_reader] { return (*shared)(clean()); };
  return dataset;
}

}  // namespace pomona
