// What benchmarks and NVIDIA's libraries need of a back end's stream.
#pragma once

#include <functional>

#include "pomona/cuda/backend.hpp"
#include "pomona/cuda/stream_call.hpp"

struct CUstream_st;

namespace bench {

/// `enqueue(stream)` puts another library's work in its turn among pomona's.
inline void on_stream(const pomona::Cuda& device, const std::function<void(CUstream_st*)>& enqueue) {
  device.launch(pomona::cuda::StreamCall{[&](void* stream) { enqueue(static_cast<CUstream_st*>(stream)); }});
}

/// Captures `work` as a CUDA graph. Each call of the result replays it between two events, and gives the seconds.
std::function<double()> graph_stopwatch(const pomona::Cuda& device, const std::function<void()>& work);

void copy_on_device(const pomona::Cuda& device, void* to, const void* from, std::size_t bytes);

}  // namespace bench
