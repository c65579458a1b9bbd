// An emulator shares its author's misreadings of the hardware, unless it reproduces a kernel that has run there.
#include <doctest/doctest.h>

#include "cuda/device.hpp"
#include "emulator/hopper_probe.hpp"
#include "pomona/cuda/hopper/tensor_maps.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

using cuda::hopper::im2col_map;
using cuda::hopper::tiled_map;

template <probe::Pass pass>
struct ProbeBlock {
  static constexpr int threads = 384;
  using Shared = char[probe::kSharedBytes];

  CUtensorMap a, b, out;
  float* partials;
  probe::Conv conv;
  probe::Work work;

  void operator()(Shared& /*shared*/) const { probe::convolve<pass>(a, b, out, partials, conv, work); }
};

/// A back end whose convolutions are the probe's, launched as they were on the H100. Filters stay KRSC.
struct ProbeCuda : Cuda {
  static probe::Conv conv_of(const math::ConvGeometry& geometry) {
    const auto& [input, output, kernel, stride] = geometry;
    return {input.batch, input.extents[0].height, input.extents[0].width, input.channels, output.channels, kernel,
            stride};
  }

  static probe::Work filter_work(const probe::Conv& s) {
    probe::Work work{divide_up(s.k, 128), s.taps() * divide_up(s.c, 256), 1, divide_up(s.pixels(), 64)};
    work.splits = std::clamp(132 / (work.row_tiles * work.column_tiles), 1, work.steps);
    return work;
  }

  static Index packed_filter_size(const math::ConvGather& gather) { return cuda::filter_size(gather.geometry); }
  static int filter_gradient_splits(const math::ConvGeometry& geometry) {
    return filter_work(conv_of(geometry)).splits;
  }

  static void launch(const math::PackFilter<Bf16, float>& kernel) { Reference<float, Bf16>::launch(kernel); }

  static void launch(const math::Convolve<Bf16, float>& kernel) {
    const math::ConvGather& gather = kernel.gather;
    const probe::Conv s = conv_of(gather.geometry);
    const int columns = gather.destination().channels;
    const CUtensorMap a = im2col_map(kernel.source, gather.source(), 0, {s.pad(), s.stride}, 128);
    const CUtensorMap b = tiled_map(kernel.packed_filter, s.k, s.taps() * s.c, gather.forward() ? 256 : 64);
    const CUtensorMap out = tiled_map(kernel.destination, s.pixels(), columns);
    const probe::Work work{divide_up(s.pixels(), 128), divide_up(columns, 256), 1,
                           s.taps() * divide_up(gather.source().channels, 64)};
    gather.forward() ? run(ProbeBlock<probe::kForward>{a, b, out, nullptr, s, work})
                     : run(ProbeBlock<probe::kInputGradient>{a, b, out, nullptr, s, work});
  }

  static void launch(const math::FilterGradient<Bf16, float>& kernel) {
    const probe::Conv s = conv_of(kernel.geometry);
    run(ProbeBlock<probe::kWeightGradient>{tiled_map(kernel.output_gradient, s.pixels(), s.k),
                                           im2col_map(kernel.input, kernel.geometry.input, 0, {s.pad(), s.stride}, 64),
                                           {},
                                           kernel.partials,
                                           s,
                                           filter_work(s)});
  }

  static void run(const auto& block) { cuda::Stream().launch(probe::gridDim.x, block); }
};

TEST_CASE("the emulator reproduces a kernel that is exact on an H100") {
  const EmulatedHopper hopper;
  const probe::Conv shapes[] = {{1, 8, 16, 64, 64, 1, 1},   {3, 7, 7, 64, 256, 3, 1},  {2, 13, 19, 128, 320, 3, 1},
                                {3, 11, 9, 40, 72, 3, 1},   {2, 9, 10, 320, 8, 5, 1},  {2, 25, 25, 64, 64, 3, 2},
                                {3, 14, 20, 24, 136, 3, 2}, {2, 15, 16, 64, 64, 1, 2}, {1, 30, 34, 8, 64, 7, 2},
                                {5, 1, 1, 64, 64, 3, 1}};
  for (int turn = 0; const probe::Conv& s : shapes) {
    const ThreadOrder order(thread_orders[turn++ % thread_orders.size()]);
    const math::ConvGeometry geometry = conv_geometry(Shape::map(s.n, {s.h, s.w}, s.c), s.k, s.size, s.stride);
    INFO(text(geometry.input, " to ", s.k));
    check_convolve<Bf16>(ProbeCuda{}, {geometry, math::ConvPass::forward}, {});
    if (s.stride == 1) check_convolve<Bf16>(ProbeCuda{}, {geometry, math::ConvPass::input_gradient}, {});
    check_filter_gradient(ProbeCuda{}, geometry);
  }
}

}  // namespace
}  // namespace pomona::test
