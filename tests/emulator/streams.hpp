// Work runs as soon as it is queued, unless its stream is being captured.
#pragma once

#include <cuda_runtime.h>

#include <functional>

namespace pomona::emulator {

cudaError_t submit(cudaStream_t stream, std::function<void()> work);
bool capturing();

/// As on a GPU, a call that cannot be recorded also spoils the capture.
cudaError_t refuse();

}  // namespace pomona::emulator
