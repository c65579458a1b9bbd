// Every call to the CUDA runtime: a device, its memory, and one stream of launches on it.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/cuda/intrinsics.hpp"

namespace pomona::cuda {

/// How many blocks must fit in one multiprocessor's registers. Left to choose, the compiler spills to fit one more.
template <class Block>
inline constexpr int resident_blocks = 1;

template <class Block>
  requires(Block::resident_blocks > 0)
inline constexpr int resident_blocks<Block> = Block::resident_blocks;

/// The library's only __global__ function. A Block says what one block of `Block::threads` threads does. If it
/// declares a type named Shared, it is called with one, uninitialised, in shared memory.
template <class Block>
__global__ void __launch_bounds__(Block::threads, resident_blocks<Block>)
    run_block(const __grid_constant__ Block block) {
  if constexpr (std::is_invocable_v<Block>) {
    block();
  } else {
    block(*static_cast<typename Block::Shared*>(shared_memory()));
  }
}

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the program's next check, in its own CUDA code, would report this error again.
  fail("CUDA could not ", action, ": ", cudaGetErrorString(status));
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Throws unless the current device can run the kernels.
inline cudaDeviceProp usable_device() {
  int device = 0;
  cudaDeviceProp properties{};
  check(cudaGetDevice(&device), "find a device");
  check(cudaGetDeviceProperties(&properties, device), "find a device");
  require(properties.major >= 8, properties.name, " has compute capability ", properties.major, '.', properties.minor,
          ", but 8.0 or later is needed");
  return properties;
}

inline void use_device(int number) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a device");
  // A scheduler may show each process only its own GPU.
  check(cudaSetDevice(number % count), "choose a device");
}

/// Names a stretch of host time, and the work queued in it, for Nsight.
struct ProfilerRange {
  explicit ProfilerRange(const char* name) { nvtxRangePushA(name); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};

class Stream {
 public:
  Stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream, cudaStreamDestroy);
  }

  cudaStream_t native() const { return stream_.get(); }
  const cudaDeviceProp& device() const { return device_; }
  std::string device_name() const { return device_.name; }
  int multiprocessors() const { return device_.multiProcessorCount; }

  std::size_t free_memory() const {
    std::size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total), "measure its memory");
    return free;
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) const {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), text("allocate ", bytes, " bytes on ", device_.name).c_str());
    return {static_cast<std::byte*>(memory), cudaFree};
  }

  void zero(void* device, std::size_t bytes) const {
    if (bytes > 0) check(cudaMemsetAsync(device, 0, bytes, stream_.get()), "zero memory");
  }

  /// Waits, since the runtime may read pinned or coherently mapped host memory long after the call.
  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) const {
    if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, direction, stream_.get()), "copy memory");
    synchronize();
  }

  void synchronize() const { check(cudaStreamSynchronize(stream_.get()), "finish its work"); }

  template <class Block>
  void launch(Index blocks, const Block& block) const {
    if (blocks == 0) return;
    require(blocks <= std::numeric_limits<int>::max(), "a launch of ", blocks, " blocks is more than CUDA allows");
    cudaLaunchConfig_t config{};
    config.gridDim.x = static_cast<unsigned>(blocks);
    config.blockDim.x = Block::threads;
    config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
    config.stream = stream_.get();
    if constexpr (!std::is_invocable_v<Block>) {
      constexpr int bytes = sizeof(typename Block::Shared);
      config.dynamicSmemBytes = bytes;
      check(cudaFuncSetAttribute(run_block<Block>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
            "reserve shared memory");
    }
    check(cudaLaunchKernelEx(&config, run_block<Block>, block), "launch a kernel");
  }

  std::function<void()> capture(const std::function<void()>& work) const {
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, record(work).get(), 0), "prepare a graph");
    return [graph = Owned<cudaGraphExec_t>(executable, cudaGraphExecDestroy), stream = stream_] {
      const ProfilerRange range("pomona plan");
      check(cudaGraphLaunch(graph.get(), stream.get()), "replay a graph");
    };
  }

  std::vector<cudaGraphNode_t> branch(const std::string& name, std::vector<cudaGraphNode_t> after,
                                      const std::function<void()>& work) const {
    const ProfilerRange range(name.c_str());
    check(cudaStreamUpdateCaptureDependencies(native(), after.data(), nullptr, after.size(),
                                              cudaStreamSetCaptureDependencies),
          "start a branch of a graph");
    work();
    cudaStreamCaptureStatus status{};
    const cudaGraphNode_t* ends = nullptr;
    const cudaGraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    check(cudaStreamGetCaptureInfo(native(), &status, nullptr, nullptr, &ends, &edges, &count),
          "end a branch of a graph");
    return {ends, ends + count};
  }

 private:
  Owned<cudaGraph_t> record(const std::function<void()>& work) const {
    // Thread-local, so that the program's other threads remain free to allocate.
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), "start recording a graph");
    cudaGraph_t graph = nullptr;
    try {
      work();
    } catch (...) {
      if (cudaStreamEndCapture(stream_.get(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      cudaGetLastError();
      throw;
    }
    check(cudaStreamEndCapture(stream_.get(), &graph), "record a graph");
    return {graph, cudaGraphDestroy};
  }

  cudaDeviceProp device_ = usable_device();
  Owned<cudaStream_t> stream_;
};

}  // namespace pomona::cuda
