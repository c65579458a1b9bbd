// Work shared among OpenMP's threads.
#pragma once

#include <omp.h>

#include "pomona/core/portable.hpp"

namespace pomona::cpu {

/// Calls `body(begin, end)` on one contiguous part of [0, count) in each thread. `cost` is roughly the number of
/// elements that all of it touches: waking the threads is not worth it for a few thousand.
template <class Body>
void parallel_ranges(Index count, Index cost, Body&& body) {
  if (count < 2 || cost < 4096) return body(Index{0}, count);
#pragma omp parallel
  {
    const Index thread = omp_get_thread_num();
    const Index threads = omp_get_num_threads();
    body(count * thread / threads, count * (thread + 1) / threads);
  }
}

}  // namespace pomona::cpu
