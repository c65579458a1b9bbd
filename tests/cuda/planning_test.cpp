#include <doctest/doctest.h>

#include <limits>

#include "pomona/cuda/backend.hpp"
#include "pomona/cuda/conv/divisor.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

math::ConvGeometry layer(int side, int inputs, int outputs, int kernel, int stride = 1) {
  return conv_geometry(Shape::map(2, {side, side}, inputs), outputs, kernel, stride);
}

cuda::Tile forward_tile(const math::ConvGeometry& geometry, int multiprocessors = 132) {
  return cuda::plan_convolution({geometry, math::ConvPass::forward}, multiprocessors).tile;
}

TEST_CASE("CUDA tiles follow the layer's shape and the size of the GPU") {
  CHECK(forward_tile(layer(100, 256, 256, 3)) == cuda::Tile{128, 128, false});
  CHECK(forward_tile(layer(200, 64, 64, 3)) == cuda::Tile{128, 64, false});
  CHECK(forward_tile(layer(100, 256, 4, 3)) == cuda::Tile{128, 32, false});
  CHECK(forward_tile(layer(800, 3, 64, 7, 2)) == cuda::Tile{64, 64, true});
  CHECK(forward_tile(layer(25, 256, 256, 3)) == cuda::Tile{64, 64, false});
  CHECK(forward_tile(layer(25, 256, 256, 3), 8) == cuda::Tile{128, 128, false});
}

TEST_CASE("the filter gradient is split until it fills the GPU, and only if it is long") {
  for (const auto& geometry : {layer(100, 256, 256, 3), layer(100, 128, 512, 1), layer(100, 256, 4, 3)}) {
    const Index blocks = cuda::block_count(geometry, cuda::plan_filter_gradient(geometry));
    CHECK(blocks >= 100);
    CHECK(blocks <= 4 * 132);
  }
  CHECK(Cuda::filter_gradient_splits(layer(7, 256, 256, 3)) == 1);
}

TEST_CASE("a packed CUDA filter does not depend on the batch or the image") {
  const math::ConvGeometry other = conv_geometry(Shape::map(5, {1, 2}, 18), 24, 3, 2);
  for (const auto pass : {math::ConvPass::forward, math::ConvPass::input_gradient}) {
    CHECK(Cuda::packed_filter_size({layer(50, 18, 24, 3, 2), pass}) == Cuda::packed_filter_size({other, pass}));
  }
}

TEST_CASE("division by multiplication is exact up to the largest int") {
  constexpr int largest = std::numeric_limits<int>::max();
  Random random(1);
  for (const int divisor : {1, 2, 3, 7, 24, 641, 1024, 65'537, (1 << 30) + 1, largest}) {
    const int last_multiple = largest / divisor * divisor;
    for (const int number :
         {0, divisor - 1, divisor, random.below(largest), last_multiple - 1, last_multiple, largest}) {
      const auto result = cuda::Divisor(divisor).divide(number);
      CHECK(result.quotient == number / divisor);
      CHECK(result.remainder == number % divisor);
    }
  }
}

}  // namespace
}  // namespace pomona::test
