// Lesson 5: a hand-written CUDA kernel with a missing barrier, to be found in gdb with no GPU.
#include <cmath>
#include <iostream>

#include "pomona/cuda/stream.hpp"

using namespace pomona::cuda;

/// One block turns a row of pixels round, through shared memory.
struct MirrorRow {
  static constexpr int threads = 64;
  using Shared = float[threads];

  float* row;
  bool with_barrier;

  POMONA_DEVICE void operator()(Shared& staged) const {
    const int thread = thread_index();
    staged[thread] = row[thread];
    if (with_barrier) sync_block();
    row[thread] = staged[threads - 1 - thread];
  }
};

int main() try {
  const Stream stream;
  const auto first_pixel = [&](bool with_barrier) {
    float row[MirrorRow::threads];
    for (int i = 0; i < MirrorRow::threads; ++i) row[i] = static_cast<float>(i);
    const auto memory = stream.allocate(sizeof row);
    stream.copy(memory.get(), row, sizeof row, cudaMemcpyHostToDevice);
    stream.launch(/*blocks=*/1, MirrorRow{reinterpret_cast<float*>(memory.get()), with_barrier});
    stream.copy(row, memory.get(), sizeof row, cudaMemcpyDeviceToHost);
    std::cout << (with_barrier ? "with" : "without") << " the barrier, pixel 0 is " << row[0] << '\n';
    return row[0];
  };
  return std::isnan(first_pixel(false)) && first_pixel(true) == 63 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
