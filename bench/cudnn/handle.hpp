// cuDNN's handle and errors.
#pragma once

#include <cudnn.h>

#include <memory>

#include "gpu/stream.hpp"
#include "pomona/core/error.hpp"

namespace bench {

inline void check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  char reason[512] = "";
  cudnnGetLastErrorString(reason, sizeof reason);
  pomona::fail("cuDNN could not ", action, ": ", cudnnGetErrorString(status), ' ', reason);
}

/// One for the whole program. It is never destroyed, since the CUDA runtime may be gone before static objects are.
inline cudnnHandle_t cudnn_handle() {
  static const cudnnHandle_t handle = [] {
    cudnnHandle_t made = nullptr;
    check(cudnnCreate(&made), "start");
    return made;
  }();
  return handle;
}

/// `call(handle)` enqueues its work on the device's stream, and returns cuDNN's status.
template <class Call>
void launch_cudnn(const pomona::Cuda& device, const char* action, Call call) {
  on_stream(device, [&](cudaStream_t stream) {
    check(cudnnSetStream(cudnn_handle(), stream), "take a stream");
    check(call(cudnn_handle()), action);
  });
}

}  // namespace bench
