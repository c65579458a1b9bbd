#include <doctest/doctest.h>

#include "cuda/device.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

/// The bf16 back end, held to one plan.
struct PlannedCuda : Cuda {
  cuda::ConvPlan plan;

  int filter_gradient_splits(const math::ConvGeometry& /*geometry*/) const { return plan.splits; }

  void launch(const math::PackFilter<Bf16, float>& kernel) const { Cuda::launch(kernel); }

  template <class Kernel>
  void launch(const Kernel& kernel) const {
    Cuda::launch(cuda::Planned<Kernel>{kernel, plan});
  }
};

TEST_CASE("CUDA traversals match the reference" * needs_device()) {
  in_each_thread_order([] { check_traversals(Cuda{}); });
  check_traversals(BasicCuda<float>{});
}

TEST_CASE("CUDA selection matches the reference" * needs_device()) {
  in_each_thread_order([] { check_selection(Cuda{}); });
}

TEST_CASE("CUDA convolution matches the reference" * needs_device()) {
  check_convolutions(Cuda{});
  check_convolutions(BasicCuda<float>{});
}

TEST_CASE("every CUDA tile matches the reference, in every thread order" * needs_device()) {
  for (const cuda::Tile tile : cuda::tiles) {
    INFO("tile ", tile.rows, "x", tile.columns, ", any channels ", tile.any_channels);
    int variant = 0;
    for (const math::ConvGeometry& geometry : awkward_convolutions()) {
      if (!cuda::can_gather(tile, geometry)) continue;
      in_each_thread_order([&] {
        check_convolution(PlannedCuda{{}, {tile, 1 + variant % 4}}, geometry, variant);
        ++variant;
      });
    }
    CHECK(variant >= 12);
  }
}

TEST_CASE("CUDA tiles that copy whole pieces write narrow outputs too" * needs_device()) {
  const math::ConvGather head{conv_geometry(pyramid(1, {{6, 7}, {3, 4}}, 8), 5, 3, 1), math::ConvPass::forward};
  for (const cuda::Tile tile : cuda::tiles) {
    check_convolve<float>(PlannedCuda{{}, {tile}}, head, {.bias = true, .residual = Epilogue::Residual::in_place});
  }
}

TEST_CASE("a CUDA plan that cannot run is refused" * needs_device()) {
  const math::ConvGather stem{conv_geometry(Shape::map(1, {4, 4}, 3), 8, 3, 1), math::ConvPass::forward};
  CHECK_THROWS_WITH_AS(convolve<Bf16>(PlannedCuda{{}, {{128, 128, false}}}, stem, {}),
                       "this tile cannot gather 3 channels", Error);
  CHECK_THROWS_WITH_AS(convolve<Bf16>(PlannedCuda{{}, {{16, 16, true}}}, stem, {}),
                       "there is no convolution tile of 16x16", Error);
}

}  // namespace
}  // namespace pomona::test
