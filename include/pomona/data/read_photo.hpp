// The pixels of a dataset's photo, wherever they are kept.
#pragma once

#include "pomona/data/dataset.hpp"
#include "pomona/data/image_file.hpp"

namespace pomona {

/// Upright. Any thread may call this.
inline Image read_photo(const Photo& photo) { return photo.reader ? photo.reader() : read_image(photo.path); }

}  // namespace pomona
