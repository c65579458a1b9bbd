// Sums between GPUs. The library is opened on first use, so a program that includes this starts without it.
#pragma once

#include <dlfcn.h>
#include <nccl.h>

#include <algorithm>
#include <memory>
#include <string>

#include "pomona/core/error.hpp"
#include "pomona/core/portable.hpp"

#define POMONA_NCCL(name) pomona::cuda::nccl_function<decltype(name)>(#name)

namespace pomona::cuda {

template <class Function>
Function* nccl_function(const char* name) {
  static void* const library = [] {
    void* opened = dlopen("libnccl.so.2", RTLD_NOW);
    if (!opened) fail("training on several GPUs needs NCCL: ", dlerror());
    return opened;
  }();
  void* function = dlsym(library, name);
  require(function != nullptr, "this NCCL lacks ", name);
  return reinterpret_cast<Function*>(function);
}

/// One process's end of a communicator, on the current device. Copies share it.
class Nccl {
 public:
  /// One process calls this, and gives the result to the others.
  static std::string new_id() {
    ncclUniqueId id;
    check(POMONA_NCCL(ncclGetUniqueId)(&id), "start");
    return {id.internal, sizeof id.internal};
  }

  /// Waits for all `count` processes.
  Nccl(const std::string& id_bytes, int rank, int count) {
    ncclUniqueId id;
    require(id_bytes.size() == sizeof id.internal, "this is not an NCCL id");
    std::ranges::copy(id_bytes, id.internal);
    ncclComm_t communicator = nullptr;
    check(POMONA_NCCL(ncclCommInitRank)(&communicator, count, id, rank), "give each process a GPU of its own");
    // Unlike ncclCommDestroy, this does not wait for processes that may have died.
    communicator_.reset(communicator, POMONA_NCCL(ncclCommAbort));
  }

  /// Sums in place. It may be captured in a graph.
  void operator()(float* values, Index count, void* stream) const {
    check(POMONA_NCCL(ncclAllReduce)(values, values, static_cast<std::size_t>(count), ncclFloat32, ncclSum,
                                     communicator_.get(), static_cast<cudaStream_t>(stream)),
          "sum across GPUs");
  }

 private:
  static void check(ncclResult_t result, const char* action) {
    if (result != ncclSuccess) fail("NCCL could not ", action, ": ", POMONA_NCCL(ncclGetErrorString)(result));
  }

  std::shared_ptr<ncclComm> communicator_;
};

}  // namespace pomona::cuda

#undef POMONA_NCCL
