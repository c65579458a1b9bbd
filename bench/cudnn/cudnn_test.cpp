// cuDNN as an oracle for the convolution kernels, in all three passes. It needs a real GPU.
#include "cuda/device.hpp"
#include "cudnn/backend.hpp"
#include "pomona/core/box.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/ops/add.hpp"
#include "support/op_bench.hpp"

namespace pomona::test {
namespace {

struct OracleLayer {
  Shape input;
  int outputs, kernel, stride;
};

/// There is no ReLU, since a result that the two round to either side of zero would flip its gradient.
template <class Backend>
Evaluation evaluate_layer(const OracleLayer& layer) {
  OpBench<TrainingGraph<Backend>> b({});
  const ConvOptions options{layer.input.channels, layer.outputs, layer.kernel, layer.stride, {}, init::constant(0)};
  const auto x = b.input(layer.input);
  b.output(Conv(b.scope(), options)(x) + b.input(layer.input.strided(layer.stride).with_channels(layer.outputs)));
  b.output(Conv(b.scope(), options).precisely(x));
  return b.run();
}

TEST_CASE("CUDA convolutions match cuDNN's" * needs_device()) {
  const OracleLayer layers[] = {
      {Shape::map(2, {50, 61}, 64), 256, 1, 1},     {Shape::map(3, {33, 47}, 128), 128, 3, 2},
      {Shape::map(2, {25, 25}, 512), 512, 3, 1},    {Shape::map(2, {38, 21}, 256), 512, 1, 2},
      {Shape::map(2, {64, 96}, 3), 64, 7, 2},       {Shape::map(1, {19, 23}, 18), 36, 3, 1},
      {{2, 256, 2, {{38, 64}, {5, 7}}}, 256, 3, 1}, {{1, 256, 2, {{19, 33}, {3, 1}}}, 4, 3, 1}};
  for (const OracleLayer& layer : layers) {
    INFO(text(layer.input, " to ", layer.outputs, ", ", layer.kernel, '/', layer.stride));
    // cuDNN's sums are rounded to bf16 before the epilogue, and both sides' after it.
    constexpr double two_roundings = 0x1p-7;
    check_same(evaluate_layer<Cuda>(layer), evaluate_layer<bench::Cudnn>(layer), two_roundings);
  }
}

}  // namespace
}  // namespace pomona::test
