#include "on_cpu.hpp"

namespace pomona {

POMONA_DEFINE_MODELS(Cpu);

}  // namespace pomona
