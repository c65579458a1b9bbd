#include "bundled_model.hpp"

#include "pomona/store/linked_file.hpp"

namespace cli {

POMONA_LINK_FILE(bundled_model, POMONA_BUNDLED_MODEL);

}  // namespace cli
