#include "engine.hpp"

bool cli::cuda_available() { return false; }

std::unique_ptr<cli::Engine> cli::cuda_engine(bool /*in_fp32*/) {
  pomona::fail("this pomona was built without CUDA: install the CUDA toolkit and build again, or use --device cpu");
}
