// A back end for comparisons: pomona's kernels, except that cuDNN does every dense convolution. Nothing is fused into
// those, so a bias, residual or activation is one more launch. Its results can differ from run to run.
#pragma once

#include "cudnn/convolutions.hpp"

namespace bench {

/// cuDNN takes a filter in the order that it is held.
struct ScaleFilter {
  static constexpr auto traversal = pomona::math::Traversal::items;
  pomona::Index count;
  pomona::math::PackFilter<pomona::Bf16, float> kernel;

  POMONA_HD void operator()(pomona::Index i) const {
    const float scale = kernel.scale ? kernel.scale[i / kernel.gather.geometry.patch_size()] : 1;
    kernel.packed[i] = pomona::Bf16(kernel.weights[i] * scale);
  }
};

/// destination = activate(sums + bias + residual). `bias` and `residual` may be null.
template <class Out>
struct FinishSums {
  static constexpr auto traversal = pomona::math::Traversal::pixels;
  pomona::Shape shape;
  const pomona::Bf16* sums;
  Out* destination;
  const float* bias = nullptr;
  const Out* residual = nullptr;
  pomona::Activation activation = pomona::Activation::none;

  template <class At>
  POMONA_HD void operator()(At at) const {
    auto sum = at.read(sums);
    if (bias) sum += at.read(bias, 0);
    if (residual) sum += at.read(residual);
    at.write(destination, pomona::math::activate(activation, sum));
  }
};

class Cudnn : public pomona::Cuda {
  using Bf16 = pomona::Bf16;

 public:
  static constexpr bool heeds_conv_extras = false;
  static constexpr bool fuses_layers = false;

  std::string name() const { return pomona::Cuda::name() + ", with cuDNN's convolutions"; }

  static pomona::Index packed_filter_size(const pomona::math::ConvGather& gather) {
    return pomona::Index{gather.geometry.output.channels} * gather.geometry.patch_size();
  }
  static pomona::math::ConvWorkspace convolution_workspace(const pomona::math::ConvGather& /*gather*/) { return {}; }
  static int filter_gradient_splits(const pomona::math::ConvGeometry& geometry) { return geometry.input.levels; }

  /// A search cannot be captured, so `work` is first rehearsed, with every launch left out.
  std::function<void()> capture(const std::function<void()>& work) const {
    {
      state_->rehearsing = true;
      const std::shared_ptr<State> ends_rehearsal(state_.get(), [](State* state) { state->rehearsing = false; });
      work();
    }
    return pomona::Cuda::capture(work);
  }

  Marks branch(const std::string& step, const Marks& after, const std::function<void()>& work) const {
    if (!state_->rehearsing) return pomona::Cuda::branch(step, after, work);
    work();
    return {};
  }

  template <class Kernel>
  void launch(const Kernel& kernel) const {
    if (!state_->rehearsing) pomona::Cuda::launch(kernel);
  }

  void launch(const pomona::math::PackFilter<Bf16, float>& kernel) const {
    launch(ScaleFilter{packed_filter_size(kernel.gather), kernel});
  }

  template <class Out>
  void launch(const pomona::math::Convolve<Bf16, float, Out>& kernel) const {
    const pomona::Shape& shape = kernel.gather.destination();
    const bool direct = std::is_same_v<Out, Bf16> && kernel.residual != kernel.destination;
    const Bf16* sums = direct ? reinterpret_cast<Bf16*>(kernel.destination) : staging(kernel.destination, shape);
    const pomona::math::ConvGeometry& geometry = kernel.gather.geometry;
    convolve(kernel.gather.forward()
                 ? ConvolutionCall{Pass::forward, geometry, kernel.source, kernel.packed_filter, sums}
                 : ConvolutionCall{Pass::input_gradient, geometry, sums, kernel.packed_filter, kernel.source});
    if (direct && !kernel.bias && !kernel.residual && kernel.activation == pomona::Activation::none) return;
    launch(FinishSums<Out>{shape, sums, kernel.destination, kernel.bias, kernel.residual, kernel.activation});
  }

  /// cuDNN rounds each level's gradient to bf16, as it does for PyTorch.
  void launch(const pomona::math::FilterGradient<Bf16, float>& kernel) const {
    const pomona::math::ConvGeometry& geometry = kernel.geometry;
    const auto filters = pomona::Shape::matrix(geometry.input.levels * geometry.output.channels, geometry.patch_size());
    const Bf16* sums = staging(kernel.partials, filters);
    convolve({Pass::filter_gradient, geometry, kernel.input, sums, kernel.output_gradient});
    launch(FinishSums<float>{filters, sums, kernel.partials});
  }

 private:
  struct State {
    CudnnConvolutions convolutions;
    ScratchByResult staging;
    bool rehearsing = false;
  };

  Bf16* staging(const void* result, const pomona::Shape& shape) const {
    return reinterpret_cast<Bf16*>(state_->staging.get(*this, result, sizeof(Bf16) * shape.elements()));
  }

  void convolve(const ConvolutionCall& call) const {
    state_->rehearsing ? state_->convolutions.prepare(*this, call) : state_->convolutions.launch(*this, call);
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace bench
