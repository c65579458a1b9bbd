#include "pomona/cuda/devices.hpp"

// The emulator has one device, and the host's memory.
#ifdef __CUDACC__
namespace pomona::cuda {

template void use_device(const Cuda&, int);
template std::size_t free_memory(const Cuda&);
template std::size_t free_memory(const BasicCuda<float>&);

}  // namespace pomona::cuda
#endif
