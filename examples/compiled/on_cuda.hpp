// Include this before using a DetectorNet or a TreePartNet on this back end, and link pomona_compiled.
#pragma once

#include "instances.hpp"
#include "pomona/cuda/backend.hpp"

namespace pomona {

POMONA_MODELS(extern, Cuda);
POMONA_MODELS(extern, BasicCuda<float>);

}  // namespace pomona
