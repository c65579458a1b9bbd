#include "on_cpu.hpp"

namespace pomona {

POMONA_DEFINE_MODELS(CpuBf16);

}  // namespace pomona
