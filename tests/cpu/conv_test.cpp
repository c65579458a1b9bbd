// Each method of CPU convolution against the plain back end, on real numbers and awkward shapes, and the calibration of
// int8. They are one file because the kernels are slow to compile.
#include <thread>

#include "pomona/cpu/backend.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/predict/calibration.hpp"
#include "support/distance.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

/// Uniform numbers that bf16 holds exactly.
Floats coarse_numbers(int seed, Index count, double low = -1, double high = 1) {
  Random random(seed);
  Floats values(count);
  for (float& value : values) value = Bf16(static_cast<float>(random.uniform(low, high)));
  return values;
}

/// One pass with a scale, a bias, a residual in place and a mask. Its results are floats, so none of the error is a
/// last rounding.
struct RealConvolution {
  math::ConvGather gather;
  Floats source = coarse_numbers(1, gather.source().elements(), -0.5, 1);
  Floats input_range;
  /// The size of the bias and the residual.
  double addends = 1;

  template <class Backend>
  Floats on(const Backend& backend) const {
    using T = typename Backend::Element;
    const int outputs = gather.geometry.output.channels;
    const Shape& shape = gather.destination();
    const Floats weights = coarse_numbers(2, Index{outputs} * gather.geometry.patch_size());
    const Floats scale = whole_numbers(Random(3), outputs, 1, 2);
    const auto packed = unwritten<T>(backend, backend.packed_filter_size(gather));
    const math::PackFilter<T, float> pack{gather, weights.data(), scale.data(), packed.data()};
    if constexpr (std::is_same_v<Backend, CpuBf16>) {
      backend.launch(math::PackLayerFilter<T, float>{pack, 0, input_range.empty() ? nullptr : input_range.data()});
    } else {
      backend.launch(pack);
    }
    const auto map = put<T>(backend, source);
    const auto mask = put<T>(backend, coarse_numbers(4, shape.elements(), -0.1, 1));
    const Floats bias = coarse_numbers(5, shape.channels, -addends, addends);
    Floats results = coarse_numbers(6, shape.elements(), -addends, addends);
    backend.launch(math::Convolve<T, float, float>{gather,
                                                   map.data(),
                                                   packed.data(),
                                                   bias.data(),
                                                   results.data(),
                                                   Activation::none,
                                                   results.data(),
                                                   {.relu_output = mask.data()}});
    return results;
  }
};

template <class Backend>
Floats real_filter_gradient(const Backend& backend, const math::ConvGeometry& geometry) {
  using T = typename Backend::Element;
  const Index size = Index{geometry.output.channels} * geometry.patch_size();
  const auto input = put<T>(backend, coarse_numbers(1, geometry.input.elements()));
  const auto gradient = put<T>(backend, coarse_numbers(2, geometry.output.elements()));
  Floats partials(size * backend.filter_gradient_splits(geometry), not_a_number);
  backend.launch(math::FilterGradient<T, float>{geometry, input.data(), gradient.data(), partials.data()});
  for (Index i = size; i < std::ssize(partials); ++i) partials[i % size] += partials[i];
  partials.resize(size);
  return partials;
}

std::string described(const math::ConvGeometry& geometry) {
  return text(geometry.input, " to ", geometry.output.channels, ", ", geometry.kernel, '/', geometry.stride);
}

TEST_CASE("Winograd convolution matches the reference in all three passes") {
  // Partial tiles and vectors, levels smaller than a tile, one output, several panels, bands, blocks and splits.
  for (const math::ConvGeometry& geometry :
       {conv_geometry(pyramid(2, {{13, 10}, {7, 5}, {2, 3}, {1, 1}}, 26), 36, 3, 1),
        conv_geometry(Shape::map(1, {9, 15}, 80), 70, 3, 1), conv_geometry(Shape::map(1, {2, 53}, 32), 51, 3, 1),
        conv_geometry(Shape::map(3, {37, 42}, 32), 1, 3, 1)}) {
    INFO(described(geometry));
    REQUIRE(cpu::winograd::suits({geometry, math::ConvPass::forward}));
    for (const auto pass : {math::ConvPass::forward, math::ConvPass::input_gradient}) {
      const RealConvolution convolution{{geometry, pass}};
      const Floats expected = convolution.on(Reference<float>{});
      CHECK(relative_error(convolution.on(Cpu{}), expected) <= 2e-6);
      // Less than rounding the results to bf16 would add.
      CHECK(relative_error(convolution.on(CpuBf16{}), expected) <= 0x1p-10);
    }
    const Floats expected = real_filter_gradient(Reference<float>{}, geometry);
    CHECK(relative_error(real_filter_gradient(Cpu{}, geometry), expected) <= 4e-6);
    CHECK(relative_error(real_filter_gradient(CpuBf16{}, geometry), expected) <= 4e-6);
  }
}

TEST_CASE("Winograd convolution in 16 bits keeps its precision at any scale, and passes a NaN on") {
  RealConvolution convolution{{conv_geometry(Shape::map(1, {12, 16}, 24), 8, 3, 1), math::ConvPass::forward}};
  convolution.addends = 0;
  const Floats source = convolution.source;
  for (const float scale : {0.0F, 0x1p-30F, 0x1p40F}) {
    std::ranges::transform(source, convolution.source.begin(), [&](float value) { return value * scale; });
    CHECK(relative_error(convolution.on(CpuBf16{}), convolution.on(Reference<float>{})) <= 0x1p-10);
  }
  convolution.source[100] = not_a_number;
  CHECK(std::isnan(length(convolution.on(CpuBf16{}))));
}

TEST_CASE("vectors read and write bf16 as the reference does") {
  for (const Shape& shape : awkward_shapes()) check_pixels(CpuBf16{}, shape);
  using Lanes = cpu::VectorLanes<float>;
  for (const float value : {0x1.01p0F, 0x1.03p0F, -0x1.010002p0F, 0x1.fffffep127F, -0.0F, not_a_number}) {
    Bf16 stored[Lanes::count];
    Lanes::store(stored, Lanes::Value(value));
    CHECK((std::isnan(value) ? std::isnan(stored[1]) : stored[1].bits == Bf16(value).bits));
  }
}

TEST_CASE("direct convolution in bf16 matches the reference") {
  check_convolutions(CpuBf16{});
  // Several pieces of a long filter; several bands and blocks of an odd number of pixels.
  check_convolution(CpuBf16{}, conv_geometry(Shape::map(1, {2, 5}, 2101), 7, 1, 1), 3);
  check_convolution(CpuBf16{}, conv_geometry(Shape::map(1, {23, 25}, 5), 149, 1, 1), 7);
  check_convolution(Cpu{}, conv_geometry(Shape::map(1, {23, 25}, 5), 149, 1, 1), 7);
}

TEST_CASE("convolution in 8 bits is within the error of its codes") {
  for (const math::ConvGeometry& geometry :
       {conv_geometry(Shape::map(2, {9, 11}, 67), 70, 1, 1), conv_geometry(Shape::map(1, {8, 7}, 64), 81, 1, 2),
        conv_geometry(pyramid(1, {{9, 8}, {1, 3}}, 65), 64, 3, 2),
        conv_geometry(Shape::map(1, {2, 2}, 1030), 64, 3, 1)}) {
    INFO(described(geometry));
    RealConvolution convolution{.gather = {geometry, math::ConvPass::forward}, .input_range = {-0.5, 1}};
    const Floats expected = convolution.on(Reference<float>{});
    // Steps of 1/127 on weights of up to 1, and of 1.5/255 on these inputs, make an error of 0.0052.
    const double error = relative_error(convolution.on(CpuBf16{}), expected);
    CHECK(error <= 0.007);
    CHECK(error >= (cpu::runs_int8<Bf16> ? 0.003 : 0));

    convolution.source[0] = 1000;
    const Floats clipped = convolution.on(CpuBf16{});
    convolution.source[0] = 1;
    CHECK((clipped == convolution.on(CpuBf16{})) == cpu::runs_int8<Bf16>);
  }
}

TEST_CASE("convolution does not depend on the number of threads, or on other callers") {
  const math::ConvGeometry geometry = conv_geometry(Shape::map(1, {30, 29}, 32), 80, 3, 1);
  const auto all_passes = [&](int threads, Floats& results) {
    omp_set_num_threads(threads);
    const RealConvolution convolution{{geometry, math::ConvPass::forward}};
    results = joined(joined(convolution.on(Cpu{}), convolution.on(CpuBf16{})), real_filter_gradient(Cpu{}, geometry));
  };
  Floats on_one, on_five;
  { const std::jthread first(all_passes, 1, std::ref(on_one)), second(all_passes, 5, std::ref(on_five)); }
  check_equal(on_five, on_one);
}

struct TwoLayers {
  Parameters parameters;
  Conv first{{parameters, "first"}, {.inputs = 64, .outputs = 72}};
  Conv second{{parameters, "second"}, {.inputs = 72, .outputs = 64, .kernel = 3}};

  TwoLayers() { parameters.initialize(0); }

  /// Plans of each size share one runtime. The results are those of the last.
  std::vector<Bf16> predict(const CpuBf16& backend, const std::vector<Extent>& sizes) const {
    Runtime runtime(parameters, backend, Mode::inference);
    std::vector<Bf16> results;
    for (const Extent size : sizes) {
      InferenceGraph<CpuBf16> graph(parameters);
      const auto x = graph.input("x", Shape::map(1, size, 64));
      const auto y = graph.keep(second(relu(first(x))));
      Plan plan(graph, runtime);
      Random random(1);
      std::vector<Bf16> values(x.shape.elements());
      std::ranges::generate(values, [&] { return Bf16(static_cast<float>(random.uniform(-1, 3))); });
      plan.write(x, values);
      plan.run();
      results = plan.read(y);
    }
    return results;
  }
};

constexpr Extent direct_size{5, 6}, winograd_size{13, 16};

TEST_CASE("plans that need one filter packed in different ways can share a runtime") {
  const TwoLayers net;
  CHECK(distance(net.predict({}, {direct_size, winograd_size}), net.predict({}, {winograd_size})) == 0);
  CHECK(distance(net.predict({}, {winograd_size, direct_size}), net.predict({}, {direct_size})) == 0);
}

TEST_CASE("a calibrated model runs in 8 bits, near its exact results") {
  TwoLayers net;
  Calibration calibration;
  CHECK_THROWS_WITH(calibration.quantize(net.parameters), doctest::Contains("nothing was calibrated"));
  const std::vector<Bf16> exact = net.predict(calibration.backend(), {winograd_size, direct_size});
  calibration.quantize(net.parameters);
  const auto range = [&](const char* name) { return net.parameters[net.parameters.find(name)].values; };
  CHECK(largest_difference(range("first.weight.input_range"), std::vector{-1, 3}) <= 0.125);
  CHECK(range("second.weight.input_range")[0] == 0);

  const std::vector<Bf16> in_8_bits = net.predict({}, {direct_size});
  CHECK(relative_error(in_8_bits, exact) <= 0.02);
  drop_input_ranges(net.parameters);
  CHECK(!is_quantized(net.parameters));
  CHECK((distance(net.predict({}, {direct_size}), in_8_bits) > 0) == cpu::runs_int8<Bf16>);
}

TEST_CASE("calibration clips a rare outlier, and no common value") {
  std::vector<Bf16> values(2'000'000, Bf16(1));
  values[0] = Bf16(-0.5);
  values[1] = Bf16(100);
  const auto [low, high] = ValueHistogram(values).best_range();
  CHECK(low <= -0.5);
  CHECK((high > 1 && high < 50));
  CHECK(std::isnan(ValueHistogram(std::vector{Bf16(INFINITY)}).best_range().second));
}

TEST_CASE("one odd photo does not widen the calibrated range") {
  TwoLayers net;
  Calibration calibration;
  for (int photo = 0; photo < 20; ++photo)
    calibration.backend().observer(0, std::vector(9, Bf16(photo == 7 ? 500 : 2)));
  calibration.quantize(net.parameters);
  CHECK(net.parameters[net.parameters.find("first.weight.input_range")].values[1] < 2.2);
}

}  // namespace
}  // namespace pomona::test
