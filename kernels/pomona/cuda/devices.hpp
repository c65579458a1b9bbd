// Choosing a GPU, and asking how full it is. As with backend.hpp, only nvcc sees the definitions.
#pragma once

#include <cstddef>

namespace pomona {

template <class Element>
class BasicCuda;

namespace cuda {

/// Makes the GPU of this number the calling thread's. Call it before any back end has been used.
template <class Element>
void use_device(const BasicCuda<Element>& backend, int number);

template <class Element>
std::size_t free_memory(const BasicCuda<Element>& backend);

}  // namespace cuda
}  // namespace pomona

#ifdef __CUDACC__
#include "pomona/cuda/backend.hpp"

template <class Element>
void pomona::cuda::use_device(const BasicCuda<Element>& /*backend*/, int number) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a device");
  // A scheduler may show each process only its own GPU.
  check(cudaSetDevice(number % count), "choose a device");
}

template <class Element>
std::size_t pomona::cuda::free_memory(const BasicCuda<Element>& backend) {
  backend.synchronize();
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "measure its memory");
  return free;
}
#endif
