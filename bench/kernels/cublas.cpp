// A 1x1 convolution of stride 1 is a matrix product: output (pixels x K) = input (pixels x C) * filter (K x C)'.
#include <cublas_v2.h>

#include "kernels/peers.hpp"
#include "pomona/core/error.hpp"

namespace bench {
namespace {

void check_cublas(cublasStatus_t status) {
  require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed: ", cublasGetStatusString(status));
}

/// One for the whole program, never destroyed.
cublasHandle_t cublas_handle() {
  static const cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    check_cublas(cublasCreate(&made));
    return made;
  }();
  return handle;
}

class CublasProduct : public ConvolutionOperands {
 public:
  CublasProduct(const Problem& problem, const Cuda& device)
      : ConvolutionOperands(problem, device), device_(device), workspace_(device, hopper_workspace_bytes) {}

  /// cuBLAS is column-major, so it sees each matrix transposed.
  void launch() const {
    const auto& [pass, geometry, input, filter, output, depthwise] = call();
    const auto pixels = static_cast<int>(geometry.input.pixels());
    const int c = geometry.input.channels;
    const int k = geometry.output.channels;
    if (pass == Pass::forward) multiply({filter, c, CUBLAS_OP_T}, {input, c, CUBLAS_OP_N}, k, pixels, c);
    if (pass == Pass::input_gradient) multiply({filter, c, CUBLAS_OP_N}, {output, k, CUBLAS_OP_N}, c, pixels, k);
    if (pass == Pass::filter_gradient) multiply({input, c, CUBLAS_OP_N}, {output, k, CUBLAS_OP_T}, c, k, pixels);
  }

 private:
  static constexpr Index hopper_workspace_bytes = 32 << 20;

  struct Factor {
    const Bf16* data;
    int leading;
    cublasOperation_t operation;
  };

  void multiply(Factor a, Factor b, int rows, int columns, int depth) const {
    on_stream(device_, [&](cudaStream_t stream) {
      const float one = 1;
      const float zero = 0;
      // Setting the stream drops the workspace, and without one a captured call would allocate.
      check_cublas(cublasSetStream(cublas_handle(), stream));
      check_cublas(cublasSetWorkspace(cublas_handle(), workspace_.data(), workspace_.bytes()));
      check_cublas(cublasGemmEx(cublas_handle(), a.operation, b.operation, rows, columns, depth, &one, a.data,
                                CUDA_R_16BF, a.leading, b.data, CUDA_R_16BF, b.leading, &zero,
                                const_cast<Bf16*>(call().result()), CUDA_R_16BF, rows, CUBLAS_COMPUTE_32F,
                                CUBLAS_GEMM_DEFAULT));
    });
  }

  Cuda device_;
  DeviceArray<char> workspace_;
};

}  // namespace

Contender cublas_on(const Cuda& device) {
  return {"cublas", [=](const Problem& problem) { return instance_of<CublasProduct>(problem, device); },
          [](const Problem& p) { return p.family == Family::conv && p.kernel == 1 && p.stride == 1; }};
}

}  // namespace bench
