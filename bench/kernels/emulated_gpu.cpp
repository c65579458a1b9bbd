// Stands in for gpu.cpp, so that the ladders' benchmark can be tested in the emulator. Its times mean nothing.
#include "kernels/ladders.hpp"

namespace bench {

bool gpu_available() { return true; }

Machine gpu_machine() {
  const Cuda device;
  Machine machine = cpu_machine();
  machine.name = device.name();
  machine.rungs = rungs_on(device);
  machine.checker = pomona_on_cpu();
  machine.tolerance = bf16_tolerance;
  machine.stopwatch = [=, on_host = machine.stopwatch](const auto& work) { return on_host(device.capture(work)); };
  machine.large_product = matrix_product(8, 8);
  machine.copy = [](std::size_t /*bytes*/) { return [] {}; };
  return machine;
}

}  // namespace bench
