#include <doctest/doctest.h>

#include <cmath>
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
  CHECK(forward_plan(layer(800, 3, 64, 7, 2), portable).tile.by_element());
}

TEST_CASE("a Hopper GPU uses wgmma on large layers, and by default only in its confirmed form") {
  CHECK(forward_plan(layer(100, 256, 256, 3)).tile == Tile{256, 128, Method::wgmma});
  CHECK(forward_plan(layer(200, 64, 64, 3)).tile == Tile{256, 64, Method::wgmma});
  CHECK(cuda::plan_filter_gradient(layer(100, 256, 256, 3)).tile == Tile{256, 128, Method::wgmma});
  CHECK(forward_plan(layer(50, 1024, 256, 1)).tile == Tile{256, 64, Method::wgmma});
  CHECK(forward_plan(layer(50, 1024, 256, 1), {cuda::TileSet::all}).tile == Tile{128, 128, Method::wgmma});
  CHECK(forward_plan(layer(100, 18, 36, 3)).tile.by_element());
  const cuda::ConvProblem with_residual{.gather = {layer(200, 64, 256, 1)}, .epilogue_reads = true};
  CHECK(cuda::plan_convolution(with_residual, {}, {}).tile == Tile{256, 128, Method::wgmma});
}

TEST_CASE("narrow layers have their own tiles in all three passes") {
  for (const int outputs : {1, 4, 5}) {
    const math::ConvGeometry head = layer(100, 256, outputs, 3);
    CHECK(forward_plan(head).tile == cuda::narrow_forward);
    CHECK(cuda::plan_convolution({{head, math::ConvPass::input_gradient}}, {}, {}).tile == cuda::narrow_input_gradient);
    CHECK(cuda::plan_filter_gradient(head).tile == cuda::narrow_filter_gradient);
  }
}

TEST_CASE("the cost model is near the times of the calibration kernel on an H100") {
  struct Measured {
    int batch, side, inputs, outputs, kernel;
    double forward, input_gradient, filter_gradient;  // Microseconds.
  };
  for (const Measured& m : {Measured{16, 100, 256, 256, 3, 281, 292, 298},
                            {16, 50, 256, 256, 3, 86, 90, 86},
                            {16, 50, 1024, 256, 1, 49, 47, 53},
                            {16, 25, 512, 512, 3, 108, 113, 138},
                            {2, 100, 256, 256, 3, 58, 61, 49},
                            {2, 25, 512, 512, 3, 53, 57, 30}}) {
    const math::ConvGeometry geometry =
        conv_geometry(Shape::map(m.batch, {m.side, m.side}, m.inputs), m.outputs, m.kernel, 1);
    const auto error = [](const auto& problem, int splits, double measured) {
      return std::abs(
          static_cast<double>(cuda::costs::clocks({cuda::tiles[0], splits}, problem, 132)) / 1755 / measured - 1);
    };
    const auto splits = static_cast<int>(132 / cuda::tile_grid(cuda::tiles[0], geometry).count());
    CHECK(error(cuda::ConvProblem{{geometry, math::ConvPass::forward}}, 1, m.forward) < 0.06);
    CHECK(error(cuda::ConvProblem{{geometry, math::ConvPass::input_gradient}}, 1, m.input_gradient) < 0.22);
    CHECK(error(geometry, splits, m.filter_gradient) < 0.22);
  }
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
