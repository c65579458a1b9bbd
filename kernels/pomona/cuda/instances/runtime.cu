#include "pomona/cuda/definitions.hpp"

namespace pomona {

template class BasicCuda<Bf16>;
template class BasicCuda<float>;

}  // namespace pomona
