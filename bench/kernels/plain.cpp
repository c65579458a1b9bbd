#include "kernels/planned.hpp"
#include "pomona/cpu/reference.hpp"

bench::Contender bench::plain_loops() { return planned_on("plain loops", Reference<float>{}); }
