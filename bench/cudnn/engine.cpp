// Takes the place of the command line's CUDA engine in `pomona_cudnn`.
#include "../../examples/cli/engine_on.hpp"
#include "cudnn/backend.hpp"

bool cli::cuda_available() { return bench::Cudnn::available(); }

std::unique_ptr<cli::Engine> cli::cuda_engine(bool in_fp32) {
  pomona::require(!in_fp32, "pomona_cudnn computes in bf16 only");
  return std::make_unique<EngineOn<bench::Cudnn>>();
}
