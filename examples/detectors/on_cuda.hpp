// Include this before using a DetectorNet on this back end, and link pomona_detectors.
#pragma once

#include "instances.hpp"
#include "pomona/cuda/backend.hpp"

namespace pomona {

POMONA_DETECTORS(extern, Cuda);

}  // namespace pomona
