// Another library's work, such as NCCL's, launched like one of our kernels.
#pragma once

#include <functional>

namespace pomona::cuda {

struct StreamCall {
  /// Is given a cudaStream_t.
  std::function<void(void*)> call;
};

/// A template, so that a compiler with no CUDA headers can read this file.
template <class AnyStream>
void enqueue(const AnyStream& stream, const StreamCall& work) {
  work.call(stream.native());
}

}  // namespace pomona::cuda
