// Convolution by cuDNN's fastest engine for each shape, found as PyTorch finds it with `benchmark_limit = 0`: by timing
// every engine configuration that cuDNN's heuristics and fallback list name.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "gpu/convolution_call.hpp"
#include "pomona/cuda/backend.hpp"

namespace bench {

/// Device memory for each place that a result goes to. Launches that run at once have different places.
class ScratchByResult {
 public:
  std::byte* get(const pomona::Cuda& device, const void* result, std::size_t bytes) {
    if (bytes == 0) return nullptr;
    std::shared_ptr<std::byte>& memory = memory_[{result, bytes}];
    if (!memory) memory = device.allocate(bytes);
    return memory.get();
  }

 private:
  std::map<std::pair<const void*, std::size_t>, std::shared_ptr<std::byte>> memory_;
};

class CudnnConvolutions {
 public:
  /// Searches, if the shape is new to this program, and allocates. That may overwrite the call's result.
  void prepare(const pomona::Cuda& device, const ConvolutionCall& call);

  /// One cuDNN call for each level. A call that has been prepared can be captured.
  void launch(const pomona::Cuda& device, const ConvolutionCall& call);

 private:
  ScratchByResult workspaces_;
};

}  // namespace bench
