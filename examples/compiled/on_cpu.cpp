#include "on_cpu.hpp"

namespace pomona {

POMONA_MODELS(, Cpu);

}  // namespace pomona
