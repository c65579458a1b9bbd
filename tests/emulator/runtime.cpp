// The CUDA runtime's device, memory and launches, on the host.
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "pomona/core/error.hpp"
#include "scheduler.hpp"
#include "streams.hpp"

namespace pomona::emulator {
namespace {

// Each limit is the tightest among the GPUs of compute capability 8.0 and later.
constexpr std::size_t default_shared_bytes = std::size_t{48} << 10;
constexpr std::size_t most_parameter_bytes = 4096;
constexpr unsigned most_threads = 1024;
constexpr unsigned most_blocks = std::numeric_limits<int>::max();

constexpr std::size_t device_bytes = std::size_t{16} << 30;

struct Allocation {
  std::shared_ptr<std::byte> memory;
  std::size_t bytes;
};

std::mutex tables_mutex;
std::map<std::uintptr_t, Allocation, std::greater<>> allocations;
std::map<KernelAddress, std::size_t> shared_allowances;

/// POMONA_EMULATED_GPU is a compute capability, 8.0 or 9.0, and then perhaps a comma and a count of multiprocessors.
cudaDeviceProp emulated_device() {
  cudaDeviceProp device{.name = "emulated GPU", .major = 8, .minor = 0, .multiProcessorCount = 132};
  const char* setting = std::getenv("POMONA_EMULATED_GPU");
  if (!setting) return device;
  const int fields = std::sscanf(setting, "%1d.%1d,%4d", &device.major, &device.minor, &device.multiProcessorCount);
  require(fields >= 2 && device.major >= 8 && device.minor == 0 && device.multiProcessorCount > 0,
          "POMONA_EMULATED_GPU must be like 8.0, 9.0 or 9.0,132, not ", setting);
  return device;
}

bool on_device(const void* pointer, std::size_t bytes) {
  const std::scoped_lock lock(tables_mutex);
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const auto below = allocations.lower_bound(address);
  return below != allocations.end() && address + bytes <= below->first + below->second.bytes;
}

std::size_t shared_allowance(KernelAddress kernel) {
  const std::scoped_lock lock(tables_mutex);
  return shared_allowances.try_emplace(kernel, default_shared_bytes).first->second;
}

bool is_line(dim3 size, unsigned most) { return size.x >= 1 && size.x <= most && size.y == 1 && size.z == 1; }

}  // namespace

cudaError_t allow_shared_memory(KernelAddress kernel, int bytes) {
  if (bytes > (emulated_device().major == 9 ? 227 : 99) << 10) return cudaErrorInvalidValue;
  const std::scoped_lock lock(tables_mutex);
  shared_allowances[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t& config, KernelAddress kernel, std::size_t parameter_bytes,
                   const std::function<void()>& thread) {
  if (!is_line(config.gridDim, most_blocks) || !is_line(config.blockDim, most_threads)) {
    return cudaErrorInvalidConfiguration;
  }
  if (config.dynamicSmemBytes > shared_allowance(kernel) || parameter_bytes > most_parameter_bytes) {
    return cudaErrorInvalidValue;
  }
  const Grid grid{static_cast<int>(config.gridDim.x), static_cast<int>(config.blockDim.x), config.dynamicSmemBytes,
                  thread};
  return submit(config.stream, [grid] { run_grid(grid); });
}

}  // namespace pomona::emulator

using namespace pomona::emulator;

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorIllegalState: return "the operation cannot be performed in the present state";
    case cudaErrorStreamCaptureUnsupported: return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated: return "operation failed due to a previous error during capture";
  }
  return "unrecognized error code";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = emulated_device();
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::scoped_lock lock(tables_mutex);
  *free = *total = device_bytes;
  for (const auto& [address, allocation] : allocations) *free -= allocation.bytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (capturing()) return refuse();
  if (bytes > device_bytes) return cudaErrorMemoryAllocation;
  const Allocation allocation{allocate_nan(bytes), bytes};
  *memory = allocation.memory.get();
  const std::scoped_lock lock(tables_mutex);
  allocations.emplace(reinterpret_cast<std::uintptr_t>(*memory), allocation);
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  if (capturing()) return refuse();
  const std::scoped_lock lock(tables_mutex);
  return allocations.erase(reinterpret_cast<std::uintptr_t>(memory)) == 1 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemsetAsync(void* device, int byte, std::size_t bytes, cudaStream_t stream) {
  if (!on_device(device, bytes)) return cudaErrorInvalidValue;
  return submit(stream, [=] { std::memset(device, byte, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (kind != cudaMemcpyDeviceToHost && !on_device(to, bytes)) return cudaErrorInvalidValue;
  if (kind != cudaMemcpyHostToDevice && !on_device(from, bytes)) return cudaErrorInvalidValue;
  return submit(stream, [=] { std::memcpy(to, from, bytes); });
}
