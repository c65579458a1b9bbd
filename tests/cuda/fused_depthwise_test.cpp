// CUDA's own depthwise kernels against the shared functors. Small whole numbers make the comparison exact.
#include "cuda/device.hpp"
#include "pomona/core/random.hpp"
#include "pomona/cpu/reference.hpp"
#include "pomona/math/depthwise.hpp"
#include "support/distance.hpp"

namespace pomona::test {
namespace {

/// The same whole numbers on whichever back end it is given.
template <class Backend>
class WholeOperands {
 public:
  template <class T>
  T* draw(Index count) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(static_cast<float>(random_.below(7) - 3));
    std::byte* memory = owned_.emplace_back(backend_.allocate(sizeof(T) * count)).get();
    backend_.upload(memory, values.data(), sizeof(T) * count);
    return reinterpret_cast<T*>(memory);
  }

  template <class T>
  std::vector<T> run(const auto& kernel, const T* result, Index count) {
    backend_.launch(kernel);
    std::vector<T> values(count);
    backend_.download(values.data(), result, sizeof(T) * count);
    return values;
  }

 private:
  Backend backend_;
  Random random_{4};
  std::vector<std::shared_ptr<std::byte>> owned_;
};

using PlainInBf16 = Reference<float, Bf16>;

/// With any activation but `none` come a bias and a residual, which is the destination itself.
template <class Backend, int Size, int Stride, math::ConvPass pass>
std::vector<Bf16> convolve_depthwise(const math::ConvGeometry& geometry, Activation activation) {
  WholeOperands<Backend> operands;
  const math::ConvGather gather{geometry, pass};
  const Index count = gather.destination().elements();
  const bool plain = activation == Activation::none;
  Bf16* destination = operands.template draw<Bf16>(count);
  const math::DepthwiseConvolve<Bf16, float, Size, Stride, pass> kernel{
      math::strips_of(gather.destination()),
      geometry,
      operands.template draw<Bf16>(gather.source().elements()),
      operands.template draw<float>(geometry.patch_size()),
      plain ? nullptr : operands.template draw<float>(geometry.input.channels),
      plain ? nullptr : destination,
      activation,
      destination};
  return operands.run(kernel, destination, count);
}

/// Back ends may share an image out among its chunks differently, so those are totalled.
template <class Backend, int Size, int Stride>
std::vector<float> depthwise_filter_gradient(const math::ConvGeometry& geometry) {
  WholeOperands<Backend> operands;
  const Shape strips = math::strips_of(geometry.output);
  const Index count = math::partial_sum_count(strips, Size * Size);
  const math::SumDepthwiseFilterGradient<Bf16, float, Size, Stride> kernel{
      strips, geometry, operands.template draw<Bf16>(geometry.input.elements()),
      operands.template draw<Bf16>(geometry.output.elements()), operands.template draw<float>(count)};
  std::vector<float> totals(geometry.patch_size());
  std::size_t i = 0;
  for (const float partial : operands.run(kernel, kernel.partials, count)) totals[i++ % totals.size()] += partial;
  return totals;
}

template <int Size, int Stride>
void check_depthwise_passes(const Shape& input, Activation activation) {
  using enum math::ConvPass;
  INFO(text(input, ", window ", Size, '/', Stride));
  const math::ConvGeometry geometry{input, input.strided(Stride), Size, Stride};
  CHECK(distance(convolve_depthwise<Cuda, Size, Stride, forward>(geometry, activation),
                 convolve_depthwise<PlainInBf16, Size, Stride, forward>(geometry, activation)) == 0);
  CHECK(distance(convolve_depthwise<Cuda, Size, Stride, input_gradient>(geometry, activation),
                 convolve_depthwise<PlainInBf16, Size, Stride, input_gradient>(geometry, activation)) == 0);
  CHECK(distance(depthwise_filter_gradient<Cuda, Size, Stride>(geometry),
                 depthwise_filter_gradient<PlainInBf16, Size, Stride>(geometry)) == 0);
}

TEST_CASE("CUDA's depthwise kernels match the shared functors exactly" * needs_device()) {
  // Several chunks in an image; enough blocks for the widest bands; several bands, even and uneven.
  std::vector shapes{Shape::map(2, {67, 66}, 4), Shape::map(132, {1, 2}, 72), Shape::map(1, {6, 5}, 192)};
  Random random(5);
  for (int trial = 0; trial < 9; ++trial) {
    shapes.push_back(
        Shape::map(1 + random.below(3), {1 + random.below(13), 1 + random.below(13)}, 4 + 4 * random.below(9)));
  }
  int turn = 3;  // The hard sigmoid, which is left to the functor, comes after those.
  for (const Shape& shape : shapes) {
    const auto activation = static_cast<Activation>(turn++ % 4);
    check_depthwise_passes<3, 1>(shape, activation);
    check_depthwise_passes<3, 2>(shape, activation);
    check_depthwise_passes<5, 1>(shape, activation);
    check_depthwise_passes<5, 2>(shape, activation);
  }
  in_each_thread_order([] { check_depthwise_passes<3, 1>(Shape::map(2, {9, 7}, 20), Activation::relu); });
}

}  // namespace
}  // namespace pomona::test
