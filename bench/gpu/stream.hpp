// What benchmarks and NVIDIA's libraries need of a back end's stream.
#pragma once

#include <functional>

#include "pomona/cuda/backend.hpp"

struct CUstream_st;

namespace bench {

/// Launching this gives `enqueue` the stream, so that another library's work takes its turn among pomona's.
struct OnStream {
  std::function<void(CUstream_st*)> enqueue;
};

/// Captures `work` as a CUDA graph. Each call of the result replays it between two events, and gives the seconds.
std::function<double()> graph_stopwatch(const pomona::Cuda& device, const std::function<void()>& work);

void copy_on_device(const pomona::Cuda& device, void* to, const void* from, std::size_t bytes);

}  // namespace bench
