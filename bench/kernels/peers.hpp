// NVIDIA's libraries as contenders, and the device memory that they work on.
#pragma once

#include "gpu/convolution_call.hpp"
#include "gpu/stream.hpp"
#include "kernels/machine.hpp"

namespace bench {

Contender cublas_on(const Cuda& device);
/// Only in a build with cuDNN.
Contender cudnn_on(const Cuda& device);

template <class T>
class DeviceArray {
 public:
  /// Zeros.
  DeviceArray(const Cuda& device, Index count) : device_(device), count_(count), memory_(device.allocate(bytes())) {
    device.zero(data(), bytes());
  }

  /// The values that pomona's tensor of that name is given.
  DeviceArray(const Cuda& device, Index count, const std::string& name) : DeviceArray(device, count) {
    device.upload(data(), drawn<T>(name, count).data(), bytes());
  }

  T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  std::size_t bytes() const { return sizeof(T) * count_; }

  std::vector<float> read() const {
    std::vector<T> values(count_);
    device_.download(values.data(), data(), bytes());
    return widened(std::move(values));
  }

 private:
  Cuda device_;
  Index count_;
  std::shared_ptr<std::byte> memory_;
};

class ConvolutionOperands {
 public:
  ConvolutionOperands(const Problem& problem, const Cuda& device)
      : call_{.pass = problem.pass, .geometry = problem.geometry(), .depthwise = problem.family == Family::depthwise},
        input_(operand(device, Pass::input_gradient, call_.geometry.input.elements(), "x")),
        filter_(operand(device, Pass::filter_gradient, call_.filter_size() * problem.levels, "layer.weight")),
        output_(operand(device, Pass::forward, call_.geometry.output.elements(), "dy")) {
    call_.input = input_.data();
    call_.filter = filter_.data();
    call_.output = output_.data();
  }

  const ConvolutionCall& call() const { return call_; }

  /// The levels' filter gradients are added up here, so a peer is not charged for that.
  Results results() const {
    Results results;
    if (call_.pass == Pass::forward) results["y"] = output_.read();
    if (call_.pass == Pass::input_gradient) results["dx"] = input_.read();
    if (call_.pass != Pass::filter_gradient) return results;
    std::vector<float>& total = results["layer.weight"] = filter_.read();
    for (Index i = call_.filter_size(); i < std::ssize(total); ++i) total[i % call_.filter_size()] += total[i];
    total.resize(call_.filter_size());
    return results;
  }

 private:
  DeviceArray<Bf16> operand(const Cuda& device, Pass written_by, Index count, const char* name) const {
    return call_.pass == written_by ? DeviceArray<Bf16>(device, count) : DeviceArray<Bf16>(device, count, name);
  }

  ConvolutionCall call_;
  DeviceArray<Bf16> input_, filter_, output_;
};

}  // namespace bench
