// cuDNN's convolutions and batch norm, each called as PyTorch calls it.
#include "cudnn/convolutions.hpp"
#include "cudnn/handle.hpp"
#include "kernels/peers.hpp"

namespace bench {
namespace {

class CudnnConvolution : public ConvolutionOperands {
 public:
  CudnnConvolution(const Problem& problem, const Cuda& device)
      : ConvolutionOperands(problem, device), device_(device) {}

  void launch() { convolutions_.launch(device_, call()); }

 private:
  Cuda device_;
  CudnnConvolutions convolutions_;
};

class CudnnBatchNorm {
 public:
  CudnnBatchNorm(const Problem& problem, const Cuda& device) : problem_(problem), device_(device) {
    const Extent size = problem.size;
    check(cudnnSetTensor4dDescriptor(map(), CUDNN_TENSOR_NHWC, CUDNN_DATA_BFLOAT16, problem.batch, problem.channels,
                                     size.height, size.width),
          "describe a map");
    check(cudnnDeriveBNTensorDescriptor(table(), map(), mode), "describe a norm");
    std::size_t forward_bytes = 0;
    std::size_t backward_bytes = 0;
    check(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(cudnn_handle(), mode, norm_alone, map(), map(),
                                                                   map(), table(), nullptr, &forward_bytes),
          "size a workspace");
    check(cudnnGetBatchNormalizationBackwardExWorkspaceSize(cudnn_handle(), mode, norm_alone, map(), map(), map(),
                                                            nullptr, map(), table(), nullptr, &backward_bytes),
          "size a workspace");
    check(cudnnGetBatchNormalizationTrainingExReserveSpaceSize(cudnn_handle(), mode, norm_alone, nullptr, map(),
                                                               &reserve_bytes_),
          "size a reserve");
    workspace_bytes_ = std::max(forward_bytes, backward_bytes);
    workspace_ = device.allocate(workspace_bytes_);
    reserve_ = device.allocate(reserve_bytes_);
    forward();
  }

  void launch() const { problem_.pass == Pass::forward ? forward() : backward(); }

  Results results() const {
    if (problem_.pass == Pass::forward) return {{"y", result_.read()}};
    return {{"dx", result_.read()}, {"layer.weight", d_gamma_.read()}, {"layer.bias", d_beta_.read()}};
  }

 private:
  static constexpr cudnnBatchNormMode_t mode = CUDNN_BATCHNORM_SPATIAL_PERSISTENT;
  static constexpr cudnnBatchNormOps_t norm_alone = CUDNN_BATCHNORM_OPS_BN;
  static constexpr double momentum = 0.1;
  static constexpr double epsilon = 1e-5;
  static constexpr float one = 1;
  static constexpr float zero = 0;

  static std::shared_ptr<cudnnTensorStruct> new_descriptor() {
    cudnnTensorDescriptor_t made = nullptr;
    check(cudnnCreateTensorDescriptor(&made), "make a descriptor");
    return {made, cudnnDestroyTensorDescriptor};
  }

  cudnnTensorDescriptor_t map() const { return map_.get(); }
  cudnnTensorDescriptor_t table() const { return table_.get(); }

  void forward() const {
    launch_cudnn(device_, "normalise", [&](cudnnHandle_t handle) {
      return cudnnBatchNormalizationForwardTrainingEx(
          handle, mode, norm_alone, &one, &zero, map(), x_.data(), nullptr, nullptr, map(), result_.data(), table(),
          gamma_.data(), beta_.data(), momentum, running_mean_.data(), running_variance_.data(), epsilon, mean_.data(),
          inverse_deviation_.data(), nullptr, workspace_.get(), workspace_bytes_, reserve_.get(), reserve_bytes_);
    });
  }

  void backward() const {
    launch_cudnn(device_, "differentiate a norm", [&](cudnnHandle_t handle) {
      return cudnnBatchNormalizationBackwardEx(
          handle, mode, norm_alone, &one, &zero, &one, &zero, map(), x_.data(), nullptr, nullptr, map(), dy_.data(),
          nullptr, nullptr, map(), result_.data(), table(), gamma_.data(), nullptr, d_gamma_.data(), d_beta_.data(),
          epsilon, mean_.data(), inverse_deviation_.data(), nullptr, workspace_.get(), workspace_bytes_, reserve_.get(),
          reserve_bytes_);
    });
  }

  Problem problem_;
  Cuda device_;
  std::shared_ptr<cudnnTensorStruct> map_ = new_descriptor(), table_ = new_descriptor();
  Index elements_ = problem_.input().elements();
  Index channels_ = problem_.channels;
  DeviceArray<Bf16> x_{device_, elements_, "x"}, dy_{device_, elements_, "dy"}, result_{device_, elements_};
  DeviceArray<float> gamma_{device_, channels_, "layer.weight"}, beta_{device_, channels_, "layer.bias"};
  DeviceArray<float> d_gamma_{device_, channels_}, d_beta_{device_, channels_};
  DeviceArray<float> mean_{device_, channels_}, inverse_deviation_{device_, channels_};
  DeviceArray<float> running_mean_{device_, channels_}, running_variance_{device_, channels_};
  std::size_t workspace_bytes_ = 0, reserve_bytes_ = 0;
  std::shared_ptr<std::byte> workspace_, reserve_;
};

}  // namespace

Contender cudnn_on(const Cuda& device) {
  return {"cudnn",
          [=](const Problem& problem) {
            return problem.convolves() ? instance_of<CudnnConvolution>(problem, device)
                                       : instance_of<CudnnBatchNorm>(problem, device);
          },
          [](const Problem& p) { return p.convolves() || (p.family == Family::batch_norm && p.levels == 1); }};
}

}  // namespace bench
