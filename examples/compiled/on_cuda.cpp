#include "on_cuda.hpp"

namespace pomona {

POMONA_DEFINE_MODELS(Cuda);
POMONA_DEFINE_MODELS(BasicCuda<float>);

}  // namespace pomona
