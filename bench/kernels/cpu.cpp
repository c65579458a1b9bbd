#include <chrono>

#include "kernels/machine.hpp"
#include "pomona/cpu/backend.hpp"

namespace bench {
namespace {

std::function<double()> host_stopwatch(const std::function<void()>& work) {
  return [=] {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

std::function<void()> host_copy(std::size_t bytes) {
  return [bytes, from = std::vector<char>(bytes, 1), to = std::vector<char>(bytes)]() mutable {
    constexpr std::size_t piece = 1 << 20;
#pragma omp parallel for
    for (std::size_t i = 0; i < bytes; i += piece) std::memcpy(&to[i], &from[i], std::min(piece, bytes - i));
  };
}

}  // namespace

Machine cpu_machine() {
  return {.name = Cpu::name(),
          .contenders = {pomona_on_cpu()},
          .checker = plain_loops(),
          .tolerance = 1e-3,
          .activation_bytes = sizeof(Cpu::Element),
          .default_batches = {1},
          .launches = 1,
          .stopwatch = host_stopwatch,
          .large_product = matrix_product(2048, 1024),
          .copy = host_copy};
}

}  // namespace bench
