// Include this before using a DetectorNet on this back end, and link pomona_detectors.
#pragma once

#include "instances.hpp"
#include "pomona/cpu/backend.hpp"

namespace pomona {

POMONA_DETECTORS(extern, Cpu);

}  // namespace pomona
