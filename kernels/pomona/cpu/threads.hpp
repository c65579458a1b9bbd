// Work shared among OpenMP's threads, and the memory that each keeps to itself.
#pragma once

#include <omp.h>

#include <array>

#include "pomona/core/portable.hpp"
#include "pomona/cpu/host_device.hpp"

namespace pomona::cpu {

/// While it lives, the kernels that this thread launches use `count` threads. 0 changes nothing.
class ThreadCount {
 public:
  explicit ThreadCount(int count) {
    if (count > 0) omp_set_num_threads(count);
  }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// Calls `body(begin, end)` on one contiguous part of [0, count) in each thread. `cost` is roughly the number of
/// elements that all of it touches: waking the threads is not worth it for a few thousand.
template <class Body>
void parallel_ranges(Index count, Index cost, Body&& body) {
  // libgomp keeps a team of several threads for the next region, but would allocate a team of one each time.
  if (count < 2 || cost < 4096 || omp_get_max_threads() == 1) return body(Index{0}, count);
#pragma omp parallel
  {
    const Index thread = omp_get_thread_num();
    const Index threads = omp_get_num_threads();
    body(count * thread / threads, count * (thread + 1) / threads);
  }
}

inline std::byte* thread_bytes(int slot, std::size_t bytes) {
  thread_local std::array<std::pair<std::shared_ptr<std::byte>, std::size_t>, 5> buffers;
  auto& buffer = buffers[slot];
  if (bytes > buffer.second) buffer = {HostDevice::allocate(bytes), bytes};
  return buffer.first.get();
}

/// One of the calling thread's few buffers, uninitialised, and good until that one is asked for again. They only grow,
/// so a plan allocates nothing after its first run.
template <class T>
T* thread_scratch(int slot, Index count) {
  return reinterpret_cast<T*>(thread_bytes(slot, sizeof(T) * count));  // NOLINT(bugprone-sizeof-expression)
}

}  // namespace pomona::cpu
