#include "on_cuda.hpp"

namespace pomona {

POMONA_DETECTORS(, Cuda);

}  // namespace pomona
