#include "on_cuda.hpp"

namespace pomona {

POMONA_MODELS(, Cuda);

}  // namespace pomona
