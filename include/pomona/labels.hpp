// The readers of label and mask files. They need pugixml, yaml-cpp, libcsv and libspng: link pomona::labels.
#pragma once

#include "pomona/data/load_dataset.hpp"
#include "pomona/data/load_mask_dataset.hpp"
#include "pomona/data/shared_photos.hpp"
