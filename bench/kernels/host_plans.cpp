#include "kernels/planned.hpp"
#include "pomona/cpu/backend.hpp"
#include "pomona/cpu/reference.hpp"

bench::Contender bench::plain_loops() { return planned_on("plain loops", Reference<float>{}); }
bench::Contender bench::pomona_on_cpu() { return planned_on("cpu", Cpu{}); }
