// Include this before using a DetectorNet or a TreePartNet on this back end, and link pomona_compiled.
#pragma once

#include "instances.hpp"
#include "pomona/cpu/backend.hpp"

namespace pomona {

POMONA_MODELS(extern, Cpu);
POMONA_MODELS(extern, CpuBf16);

}  // namespace pomona
