#include "on_cpu.hpp"

namespace pomona {

POMONA_DETECTORS(, Cpu);

}  // namespace pomona
