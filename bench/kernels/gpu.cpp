#include "kernels/ladders.hpp"
#include "kernels/peers.hpp"
#include "kernels/planned.hpp"

namespace bench {

bool gpu_available() { return Cuda::available(); }

Machine gpu_machine() {
  const Cuda device;
  return {.name = device.name(),
          .contenders = {cublas_on(device),
#ifdef POMONA_BENCH_CUDNN
                         cudnn_on(device),
#endif
                         planned_on("cuda", device)},
          .rungs = rungs_on(device),
          .checker = pomona_on_cpu(),
          .tolerance = bf16_tolerance,
          .activation_bytes = sizeof(Cuda::Element),
          .default_batches = {2, 16},
          .launches = 8,
          .stopwatch = [=](const std::function<void()>& work) { return graph_stopwatch(device, work); },
          .large_product = matrix_product(8192, 8192),
          .copy = [=](std::size_t bytes) -> std::function<void()> {
            return [=, from = device.allocate(bytes), to = device.allocate(bytes)] {
              copy_on_device(device, to.get(), from.get(), bytes);
            };
          }};
}

}  // namespace bench
