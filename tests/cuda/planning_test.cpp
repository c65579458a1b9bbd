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

using cuda::Method;
using cuda::Tile;

cuda::ConvPlan forward_plan(const math::ConvGeometry& geometry, cuda::Gpu gpu = {}) {
  const math::ConvGather gather{geometry, math::ConvPass::forward};
  return cuda::plan_convolution({gather}, gpu, Cuda::convolution_workspace(gather));
}

TEST_CASE("portable CUDA tiles follow the layer's shape") {
  const cuda::Gpu portable{cuda::TileSet::portable};
  CHECK(forward_plan(layer(100, 256, 256, 3), portable).tile == Tile{128, 128, Method::mma});
  CHECK(forward_plan(layer(200, 64, 64, 3), portable).tile == Tile{128, 64, Method::mma});
  CHECK(forward_plan(layer(100, 256, 4, 3), portable).tile.method == Method::mma_by_tap);
  CHECK(forward_plan(layer(800, 3, 64, 7, 2), portable).tile.by_element());
}

TEST_CASE("a CUDA sum is split only where tiles fill the GPU badly, and only if there is room") {
  const math::ConvGeometry small = layer(13, 512, 512, 3);
  CHECK(forward_plan(small).splits > 1);
  CHECK(forward_plan(layer(200, 64, 256, 1)).splits == 1);
  CHECK(Cuda::convolution_workspace({layer(200, 64, 256, 1), math::ConvPass::forward}).partials == 0);
  CHECK(cuda::plan_convolution({{small, math::ConvPass::forward}}, {}, {}).splits == 1);
}

TEST_CASE("CUDA splits follow from the shape alone, and fit their workspace") {
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    const auto channels = [&] { return 8 << random.below(8); };
    const int inputs = channels();
    const math::ConvGeometry geometry = layer(1 + random.below(120), inputs, channels(), 1 + i % 2 * 2, 1 + i % 3 / 2);
    const math::ConvGather gather{geometry, static_cast<math::ConvPass>(random.below(2))};
    const cuda::ConvProblem problem{gather, i % 5 == 0 ? inputs : 0, i % 4 == 0};
    const auto set = static_cast<cuda::TileSet>(random.below(3));
    const math::ConvWorkspace room = Cuda::convolution_workspace(gather);
    const cuda::ConvPlan plan = cuda::plan_convolution(problem, {set, 1 + random.below(200)}, room);
    const math::ConvWorkspace needed = cuda::workspace_of(plan, cuda::tile_grid(plan.tile, problem));
    CHECK(plan.splits == cuda::plan_convolution(problem, {set}, room).splits);
    CHECK((needed.partials <= room.partials && needed.arrivals <= room.arrivals));
    CHECK(room.partials <= Index{132} * 256 * 128);
    CHECK(cuda::plan_filter_gradient(geometry, {set, 16}).splits == Cuda::filter_gradient_splits(geometry));
  }
}

TEST_CASE("the filter gradient is split until it fills the GPU, and only if it is long") {
  for (const auto& geometry : {layer(100, 256, 256, 3), layer(100, 128, 512, 1), layer(100, 256, 4, 3)}) {
    const cuda::ConvPlan plan = cuda::plan_filter_gradient(geometry);
    const Index jobs = cuda::tile_grid(plan.tile, geometry).count() * plan.splits;
    CHECK(jobs >= 132 / 2);
    CHECK(jobs <= 4 * 132);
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
