// Inputs are whole numbers, so every result must match exactly, however its sum is split.
#include <doctest/doctest.h>

#include <cmath>
#include <iterator>
#include <optional>

#include "cuda/device.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

using cuda::Method;
using math::ConvPass;

/// The bf16 back end, held to one plan.
struct PlannedCuda : Cuda {
  cuda::ConvPlan plan;

  int filter_gradient_splits(const math::ConvGeometry& /*geometry*/) const { return plan.splits; }

  void launch(const math::PackFilter<Bf16, float>& kernel) const { Cuda::launch(kernel); }

  void launch(const math::FilterGradient<Bf16, float>& kernel) const {
    Cuda::launch(cuda::Planned<math::FilterGradient<Bf16, float>>{kernel, plan});
  }

  template <class Out>
  void launch(math::Convolve<Bf16, float, Out> kernel) const {
    const cuda::ConvPlan own = plan.tile.method == Method::narrow ? cuda::ConvPlan{plan.tile} : plan;
    const math::ConvWorkspace size = cuda::workspace_of(own, cuda::tile_grid(own.tile, cuda::ConvProblem::of(kernel)));
    const auto partials = unwritten<float, Cuda>(*this, size.partials + 1);
    const auto arrivals = put<int, Cuda>(*this, Floats(size.arrivals + 1));
    kernel.extras.partials = partials.data();
    kernel.extras.arrivals = arrivals.data();
    Cuda::launch(cuda::Planned<math::Convolve<Bf16, float, Out>>{kernel, own});
    check_equal(arrivals.floats(), Floats(size.arrivals + 1));
    CHECK(std::isnan(partials.floats().back()));
  }
};

bool has_hopper_tiles() {
  try {
    check_filter_gradient(PlannedCuda{{}, {cuda::tiles[0]}}, conv_geometry(Shape::map(1, {1, 1}, 8), 8, 1, 1));
    return true;
  } catch (const Error& error) {
    REQUIRE(doctest::Contains("needs a Hopper GPU").checkWith(error.what()));
    MESSAGE("skipped the Hopper tiles, which this GPU cannot run");
    return false;
  }
}

/// Calls check(backend, case, turn) for each tile and each case that suits(tile, case). The thread order and the splits
/// change from turn to turn, and every tile meets each order and each count of splits.
template <class Case, class Suits, class Check>
void with_each_tile(const std::vector<Case>& cases, Suits suits, Check check) {
  const EmulatedHopper hopper;
  const bool on_hopper = has_hopper_tiles();
  int turn = 0;
  for (const cuda::Tile tile : cuda::tiles) {
    if (tile.method == Method::wgmma && !on_hopper) continue;
    std::vector<Case> suited;
    std::copy_if(cases.begin(), cases.end(), std::back_inserter(suited),
                 [&](const Case& one) { return suits(tile, one); });
    CHECK((tile.method == Method::narrow || suited.size() >= 4));
    for (std::size_t i = 0; !suited.empty() && i < std::max<std::size_t>(suited.size(), 4); ++i) {
      for (int repeat = 0; repeat < 2; ++repeat, ++turn) {
        // Each case is done once whole, and once split.
        const cuda::ConvPlan plan{tile, repeat == 0 ? 1 : 2 + turn / 2 % 4, turn % 5 / 2};
        INFO("tile ", tile.rows, "x", tile.columns, ", method ", static_cast<int>(tile.method), ", turn ", turn);
        const ThreadOrder order(thread_orders[turn % thread_orders.size()]);
        check(PlannedCuda{{}, plan}, suited[i % suited.size()], turn);
      }
    }
  }
}

struct Extras {
  math::ConvGather gather;
  std::optional<Shape> shortcut_input;
  int shortcut_stride = 1;
  Extent coarse{0, 0};
  bool residual = false;
  bool relu_output = false;
  bool moments = false;
  Activation activation = Activation::none;

  math::ConvGeometry shortcut() const {
    return conv_geometry(shortcut_input.value_or(Shape{}), gather.destination().channels, 1, shortcut_stride);
  }
};

/// A source and a packed filter, of numbers so small that the squares of a chunk's results add up exactly.
template <class Backend>
struct Factors {
  math::ConvGather gather;
  DeviceArray<Bf16, Backend> source, filter;

  Factors(const Backend& backend, const math::ConvGather& of)
      : gather(of),
        source(backend, whole_numbers(Random(1), gather.source().elements(), -1, 1)),
        filter(unwritten<Bf16>(backend, backend.packed_filter_size(gather))) {
    const auto weights = put<float>(backend, whole_numbers(Random(2), cuda::filter_size(gather.geometry), -1, 1));
    backend.launch(math::PackFilter<Bf16, float>{gather, weights.data(), nullptr, filter.data()});
    backend.synchronize();
  }
};

Floats plain_products(const math::ConvGather& gather) {
  const Reference<float, Bf16> plain;
  const Factors factors(plain, gather);
  const auto sums = unwritten<float>(plain, gather.destination().elements());
  plain.launch(math::Convolve<Bf16, float, float>{gather, factors.source.data(), factors.filter.data(), nullptr,
                                                  nullptr, Activation::none, sums.data()});
  return sums.floats();
}

/// The maps that an epilogue reads. The bias makes some results too large for bf16 to hold exactly.
struct EpilogueInputs {
  Shape coarse_shape;
  Floats bias, residual, coarse, relu_output;

  EpilogueInputs(const Shape& shape, Extent coarse_extent)
      : coarse_shape(shape.with_extent(coarse_extent)),
        bias(whole_numbers(Random(3), shape.channels, -200, 280)),
        residual(whole_numbers(Random(4), shape.elements())),
        coarse(whole_numbers(Random(5), coarse_shape.elements(), -9, 9)),
        relu_output(whole_numbers(Random(6), shape.elements(), -1, 2)) {}
};

/// The results, and then the moments if they are wanted.
template <class Out>
Floats expected_with(const Extras& extras, const EpilogueInputs& inputs) {
  const Shape& shape = extras.gather.destination();
  Floats results = plain_products(extras.gather);
  const Floats projected = plain_products({extras.shortcut(), ConvPass::forward});
  for (Index i = 0; i < shape.elements(); ++i) {
    float sum = results[i] + inputs.bias[i % shape.channels] + (extras.residual ? inputs.residual[i] : 0);
    if (extras.shortcut_input) sum += projected[i];
    if (!inputs.coarse.empty()) {
      Position at = shape.position(i / shape.channels);
      at.y = at.y * extras.coarse.height / shape.extents[0].height;
      at.x = at.x * extras.coarse.width / shape.extents[0].width;
      sum += inputs.coarse[inputs.coarse_shape.pixel(at) * shape.channels + i % shape.channels];
    }
    const bool masked = extras.relu_output && inputs.relu_output[i] <= 0;
    results[i] = static_cast<Out>(masked ? 0 : math::activate(extras.activation, sum));
  }
  for (int index = 0; extras.moments && index < math::ConvChunk::count(shape); ++index) {
    const auto chunk = math::ConvChunk::at(shape, index);
    Floats moments(Index{2} * shape.channels);
    for (int i = 0; i < chunk.pixels * shape.channels; ++i) {
      const float result = results[chunk.first_pixel * shape.channels + i];
      moments[i % shape.channels] += result;
      moments[shape.channels + i % shape.channels] += result * result;
    }
    results = joined(results, moments);
  }
  return results;
}

template <class Out, class Backend>
void check_extras(const Backend& backend, const Extras& extras) {
  const Shape& shape = extras.gather.destination();
  INFO(text(extras.gather.source(), " to ", shape));
  const EpilogueInputs inputs(shape, extras.coarse);
  const Factors own(backend, extras.gather);
  const Factors shortcut(backend, {extras.shortcut(), ConvPass::forward});
  const auto bias = put<float>(backend, inputs.bias);
  const auto coarse = put<Bf16>(backend, inputs.coarse);
  const auto relu_output = put<Bf16>(backend, inputs.relu_output);
  const auto results = extras.residual ? put<Out>(backend, inputs.residual) : unwritten<Out>(backend, shape.elements());
  const auto moments =
      unwritten<float>(backend, extras.moments ? math::ConvChunk::count(shape) * 2 * shape.channels : 0);
  const math::ConvWorkspace size = Cuda::convolution_workspace(extras.gather);
  const auto partials = unwritten<float>(backend, size.partials);
  const auto arrivals = put<int>(backend, Floats(size.arrivals));
  backend.launch(math::Convolve<Bf16, float, Out>{
      extras.gather,
      own.source.data(),
      own.filter.data(),
      bias.data(),
      extras.residual ? results.data() : nullptr,
      extras.activation,
      results.data(),
      {{extras.shortcut(), extras.shortcut_input ? shortcut.source.data() : nullptr, shortcut.filter.data()},
       inputs.coarse.empty() ? nullptr : coarse.data(),
       extras.coarse,
       extras.relu_output ? relu_output.data() : nullptr,
       extras.moments ? moments.data() : nullptr,
       partials.data(),
       arrivals.data()}});
  check_equal(joined(results.floats(), moments.floats()), expected_with<Out>(extras, inputs));
}

std::vector<Extras> cases_of_extras() {
  const auto forward = [](const Shape& input, int outputs, int kernel, int stride = 1) {
    return math::ConvGather{conv_geometry(input, outputs, kernel, stride), ConvPass::forward};
  };
  const auto backward = [&](const Shape& input, int outputs, int kernel, int stride = 1) {
    return math::ConvGather{forward(input, outputs, kernel, stride).geometry, ConvPass::input_gradient};
  };
  const std::vector<Extent> levels{{12, 13}, {6, 7}, {1, 1}};
  return {
      {.gather = forward(Shape::map(2, {9, 15}, 24), 72, 1),
       .shortcut_input = Shape::map(2, {17, 30}, 72),
       .shortcut_stride = 2,
       .activation = Activation::relu},
      {.gather = forward(Shape::map(3, {11, 9}, 16), 16, 1), .coarse = {6, 5}, .residual = true},
      {.gather = forward(pyramid(3, levels, 8), 24, 3), .residual = true, .moments = true},
      {.gather = backward(pyramid(2, levels, 136), 8, 1), .residual = true, .relu_output = true, .moments = true},
      {.gather = backward(Shape::map(2, {25, 21}, 8), 16, 3, 2), .residual = true, .relu_output = true},
      {.gather = backward(Shape::map(1, {9, 8}, 16), 8, 1, 2), .relu_output = true},
      {.gather = forward(Shape::map(1, {19, 22}, 8), 8, 3, 2),
       .shortcut_input = Shape::map(1, {10, 11}, 8),
       .coarse = {3, 4},
       .moments = true},
      {.gather = forward(Shape::map(2, {10, 13}, 6), 18, 3),
       .shortcut_input = Shape::map(2, {10, 13}, 5),
       .moments = true},
      {.gather = forward(Shape::map(2, {13, 29}, 40), 7, 3), .coarse = {7, 15}, .activation = Activation::relu},
      {.gather = backward(pyramid(1, levels, 136), 5, 3), .residual = true, .relu_output = true},
      {.gather = backward(pyramid(2, levels, 40), 4, 3), .relu_output = true, .moments = true},
      {.gather = backward(Shape::map(4, {17, 16}, 8), 8, 3), .relu_output = true},
  };
}

/// Beyond awkward_convolutions(): rings that wrap, blocks with several jobs, and more columns than one tile has.
std::vector<math::ConvGeometry> cases_for_tiles() {
  std::vector<math::ConvGeometry> cases = awkward_convolutions();
  cases.push_back(conv_geometry(pyramid(2, {{5, 7}, {3, 4}}, 72), 16, 3, 2));
  cases.push_back(conv_geometry(Shape::map(2, {25, 27}, 8), 8, 1, 1));
  cases.push_back(conv_geometry(pyramid(2, {{7, 15}, {2, 1}}, 136), 7, 3, 1));
  return cases;
}

TEST_CASE("CUDA convolution matches the reference" * needs_device()) {
  check_convolutions(Cuda{});
  check_convolutions(BasicCuda<float>{});
}

TEST_CASE("every CUDA tile matches the reference, forwards and backwards" * needs_device()) {
  for (const ConvPass pass : {ConvPass::forward, ConvPass::input_gradient}) {
    with_each_tile(
        cases_for_tiles(),
        [&](cuda::Tile tile, const auto& geometry) {
          return suits(tile, {{geometry, pass}});
        },
        [&](const PlannedCuda& backend, const math::ConvGeometry& geometry, int turn) {
          INFO(text(geometry.input, " to ", geometry.output));
          const Epilogue epilogue{turn % 5 < 3, turn % 7 > 0, static_cast<Epilogue::Residual>(turn / 2 % 3),
                                  static_cast<Activation>(turn / 3 % 4)};
          turn % 7 < 5 ? check_convolve<Bf16>(backend, {geometry, pass}, epilogue)
                       : check_convolve<float>(backend, {geometry, pass}, epilogue);
        });
  }
}

TEST_CASE("every CUDA tile matches the reference's filter gradient" * needs_device()) {
  with_each_tile(
      cases_for_tiles(), [](cuda::Tile tile, const math::ConvGeometry& geometry) { return suits(tile, geometry); },
      [](const PlannedCuda& backend, const math::ConvGeometry& geometry, int /*turn*/) {
        INFO(text(geometry.input, " to ", geometry.output));
        check_filter_gradient(backend, geometry);
      });
}

TEST_CASE("every CUDA tile heeds a convolution's extras" * needs_device()) {
  with_each_tile(
      cases_of_extras(),
      [](cuda::Tile tile, const Extras& extras) {
        return suits(tile,
                     {extras.gather, extras.shortcut_input ? extras.shortcut_input->channels : 0, extras.moments});
      },
      [](const PlannedCuda& backend, const Extras& extras, int turn) {
        turn % 7 < 6 ? check_extras<Bf16>(backend, extras) : check_extras<float>(backend, extras);
      });
}

TEST_CASE("POMONA_CUDA_TILES chooses among the sets of tiles" * needs_device()) {
  const EmulatedHopper hopper;
  const math::ConvGeometry geometry = conv_geometry(Shape::map(1, {15, 17}, 64), 64, 1, 1);
  for (const char* name : {"portable", "confirmed", "all"}) {
    const Setting tiles("POMONA_CUDA_TILES", name);
    check_convolution(Cuda{}, geometry, 1);
  }
  const Setting tiles("POMONA_CUDA_TILES", "fastest");
  CHECK_THROWS_WITH_AS(check_filter_gradient(Cuda{}, geometry), doctest::Contains("POMONA_CUDA_TILES"), Error);
}

TEST_CASE("a CUDA convolution splits its sum within the workspace that it asks for" * needs_device()) {
  const math::ConvGather gather{conv_geometry(Shape::map(1, {3, 4}, 512), 16, 3, 1), ConvPass::forward};
  CHECK(Cuda::convolution_workspace(gather).arrivals > 0);
  in_each_thread_order([&] { check_extras<Bf16>(Cuda{}, {.gather = gather, .residual = true}); });
}

TEST_CASE("a CUDA convolution that cannot run is refused" * needs_device()) {
  using doctest::Contains;
  const math::ConvGather stem{conv_geometry(Shape::map(1, {4, 4}, 3), 8, 3, 2), ConvPass::forward};
  const auto launch_on = [&](cuda::Tile tile) {
    Cuda{}.launch(cuda::Planned<math::Convolve<Bf16, float>>{{stem}, {tile}});
  };
  CHECK_THROWS_WITH_AS(launch_on({128, 128, Method::mma}), Contains("does not suit"), Error);
  CHECK_THROWS_WITH_AS(launch_on({16, 16, Method::mma_by_element}), "there is no convolution tile of 16x16", Error);
  CHECK_THROWS_WITH_AS(
      check_extras<Bf16>(Cuda{}, {.gather = {stem.geometry, ConvPass::input_gradient}, .moments = true}),
      Contains("has no moments"), Error);
  CHECK_THROWS_WITH_AS(check_extras<Bf16>(Cuda{}, {.gather = stem, .coarse = {1, 1}, .relu_output = true}),
                       Contains("cannot take both"), Error);
  CHECK_THROWS_WITH_AS(check_extras<Bf16>(Cuda{}, {.gather = stem, .shortcut_input = Shape::map(1, {4, 4}, 8)}),
                       Contains("shortcut must make"), Error);
}

}  // namespace
}  // namespace pomona::test
