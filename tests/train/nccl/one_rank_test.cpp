// NCCL inside a step's CUDA graph. One rank needs only one GPU.
#include "../tiny_net.hpp"
#include "../twins.hpp"
#include "cuda/device.hpp"
#include "pomona/cuda/nccl.hpp"
#include "support/distance.hpp"

namespace pomona::test {
namespace {

TEST_CASE("steps whose sums go through NCCL are those of a process alone" * needs_device()) {
  const auto take_steps = [](const Processes& processes) {
    TinyNet net;
    net.parameters.initialize(0);
    Trainer trainer(net, BasicCuda<float>{}, {Optimizer::Rule::sgd}, 0.9, processes);
    for (int step = 0; step < 3; ++step) trainer.step(noise_batch(step), 0.1);
    trainer.store();
    return all_values(net.parameters);
  };
  const Processes one{
      .transport = std::make_shared<Twins>(1), .sum_on_gpu = cuda::Nccl(cuda::Nccl::new_id(), 0, 1), .bucket_size = 64};
  CHECK(largest_difference(take_steps(one), take_steps({})) <= 1e-6);
}

}  // namespace
}  // namespace pomona::test
