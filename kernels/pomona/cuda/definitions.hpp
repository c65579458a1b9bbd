// Defines what backend.hpp declares. The files in instances/ include this header.
#pragma once

#include "pomona/cuda/backend.hpp"
#include "pomona/cuda/conv/kernels.hpp"
#include "pomona/cuda/fused/kernels.hpp"
#include "pomona/cuda/in_turn.hpp"
#include "pomona/cuda/nms.hpp"
#include "pomona/cuda/stem.hpp"
#include "pomona/cuda/stream.hpp"
#include "pomona/cuda/top_k.hpp"
#include "pomona/cuda/traversals.hpp"

/// Compiles one kernel type into an archive, for every BasicCuda. Use it outside namespaces, or inside pomona.
#define POMONA_CUDA_KERNEL(...) template void pomona::cuda::launch(pomona::cuda::LazyStream&, const __VA_ARGS__&)

namespace pomona {
namespace cuda {

inline const Stream& open(LazyStream& lazy) {
  const std::scoped_lock lock(lazy.mutex);
  if (!lazy.stream) lazy.stream = std::make_shared<Stream>();
  return *lazy.stream;
}

template <class Kernel>
void launch(LazyStream& stream, const Kernel& kernel) {
  enqueue(open(stream), kernel);
}

}  // namespace cuda

template <class ElementType>
bool BasicCuda<ElementType>::available() noexcept {
  try {
    cuda::usable_device();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

template <class ElementType>
void BasicCuda<ElementType>::use_device(int number) {
  cuda::use_device(number);
}

template <class ElementType>
std::string BasicCuda<ElementType>::name() const {
  return cuda::open(*stream_).device_name();
}

template <class ElementType>
std::size_t BasicCuda<ElementType>::free_memory() const {
  return cuda::open(*stream_).free_memory();
}

template <class ElementType>
std::shared_ptr<std::byte> BasicCuda<ElementType>::allocate(std::size_t bytes) const {
  return cuda::open(*stream_).allocate(bytes);
}

template <class ElementType>
void BasicCuda<ElementType>::zero(void* device, std::size_t bytes) const {
  cuda::open(*stream_).zero(device, bytes);
}

template <class ElementType>
void BasicCuda<ElementType>::upload(void* device, const void* host, std::size_t bytes) const {
  cuda::open(*stream_).copy(device, host, bytes, cudaMemcpyHostToDevice);
}

template <class ElementType>
void BasicCuda<ElementType>::download(void* host, const void* device, std::size_t bytes) const {
  cuda::open(*stream_).copy(host, device, bytes, cudaMemcpyDeviceToHost);
}

template <class ElementType>
void BasicCuda<ElementType>::copy(void* to, const void* from, std::size_t bytes) const {
  cuda::open(*stream_).copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

template <class ElementType>
void BasicCuda<ElementType>::synchronize() const {
  cuda::open(*stream_).synchronize();
}

template <class ElementType>
std::function<void()> BasicCuda<ElementType>::capture(const std::function<void()>& work) const {
  return cuda::open(*stream_).capture(work);
}

template <class ElementType>
auto BasicCuda<ElementType>::branch(const std::string& name, const Marks& after,
                                    const std::function<void()>& work) const -> Marks {
  return cuda::open(*stream_).branch(name, after, work);
}

}  // namespace pomona
