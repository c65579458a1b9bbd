#include "../compiled/on_cuda.hpp"
#include "engine_on.hpp"

bool cli::cuda_available() { return pomona::Cuda::available(); }

std::unique_ptr<cli::Engine> cli::cuda_engine(bool in_fp32) {
  if (in_fp32) return std::make_unique<EngineOn<pomona::BasicCuda<float>>>();
  return std::make_unique<EngineOn<pomona::Cuda>>();
}
