// The CUDA back end. Under nvcc this header is all that a program needs. Any other compiler sees declarations only,
// needs no CUDA header, and links against the archive that is built from instances/.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

#include "pomona/core/bf16.hpp"
#include "pomona/cuda/conv/pack_piece.hpp"
#include "pomona/cuda/conv/tiles.hpp"

struct CUgraphNode_st;

namespace pomona {
namespace cuda {

class Stream;

/// Empty until its first use, so that plans can be made on a machine with no driver.
struct LazyStream {
  std::mutex mutex;
  std::shared_ptr<Stream> stream;
};

template <class Kernel>
void launch(LazyStream& stream, const Kernel& kernel);

}  // namespace cuda

/// A handle on the current device. Copies share one stream, which orders all that they do. Failures throw Error.
template <class ElementType>
class BasicCuda {
 public:
  using Real = float;
  using Element = ElementType;
  static constexpr bool concurrent = true;
  static constexpr bool heeds_conv_extras = std::is_same_v<Element, Bf16>;
  /// Whether it has the kernels that do several layers at once.
  static constexpr bool fuses_layers = std::is_same_v<Element, Bf16>;

  /// Whether there is a driver, and a device of compute capability 8.0 or later.
  static bool available() noexcept;
  /// Makes the GPU of this number the calling thread's. Call it before any back end has been used.
  static void use_device(int number);
  std::string name() const;
  std::size_t free_memory() const;

  /// Uninitialised, and aligned to 256 bytes.
  std::shared_ptr<std::byte> allocate(std::size_t bytes) const;
  void zero(void* device, std::size_t bytes) const;
  /// All three copies have finished when they return.
  void upload(void* device, const void* host, std::size_t bytes) const;
  void download(void* host, const void* device, std::size_t bytes) const;
  void copy(void* to, const void* from, std::size_t bytes) const;
  void synchronize() const;

  /// Records `work` as one CUDA graph without running it, and returns a function that replays the graph. `work` may
  /// call launch() and zero(), but may not allocate, free, copy or wait.
  std::function<void()> capture(const std::function<void()>& work) const;

  /// Inside capture(): what `work` launches waits only for `after`. Returns what stands for the end of that work.
  using Marks = std::vector<CUgraphNode_st*>;
  Marks branch(const std::string& name, const Marks& after, const std::function<void()>& work) const;

  static Index packed_filter_size(const math::ConvGather& gather) {
    return on_tensor_cores ? cuda::packed_filter_size(gather) : cuda::filter_size(gather.geometry);
  }
  static cuda::PackPiece<Real> packing(const math::PackFilter<Bf16, Real>& operands) {
    return cuda::PackPiece<Real>(operands);
  }
  static math::ConvWorkspace convolution_workspace(const math::ConvGather& gather) {
    return on_tensor_cores ? cuda::convolution_workspace(gather) : math::ConvWorkspace{};
  }
  static int filter_gradient_splits(const math::ConvGeometry& geometry) {
    return cuda::plan_filter_gradient(geometry).splits;
  }

  template <class Kernel>
  void launch(const Kernel& kernel) const {
    cuda::launch(*stream_, kernel);
  }

 private:
  static constexpr bool on_tensor_cores = std::is_same_v<Element, Bf16>;

  std::shared_ptr<cuda::LazyStream> stream_ = std::make_shared<cuda::LazyStream>();
};

using Cuda = BasicCuda<Bf16>;

}  // namespace pomona

#ifdef __CUDACC__
#include "pomona/cuda/definitions.hpp"
#endif
