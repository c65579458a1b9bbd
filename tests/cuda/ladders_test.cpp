// Every rung of examples/ladders, in each thread order, against the plain back end or the formula in double.
#include <doctest/doctest.h>

#include <cmath>
#include <span>

#include "cuda/device.hpp"
#include "ladders/set_up.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

using ladders::Workbench;

/// check(gpu, operands) follows each run. There are two, since the benchmark repeats a rung on the same memory.
template <class SetUp, class Check>
void climb(SetUp set_up, Check check) {
  using Operands = std::invoke_result_t<SetUp, Workbench&>;
  const Cuda device;
  for (const auto& rung : Operands::ladder()) {
    INFO("rung ", std::string(rung.name));
    int runs = 2;
    in_each_thread_order([&] {
      Workbench gpu(device);
      const Operands operands = set_up(gpu);
      rung.prepare(gpu, operands);
      do {
        gpu.run();
        check(gpu, operands);
      } while (--runs > 0);
    });
  }
}

/// Whole numbers make every sum exact, whatever its order.
template <class SetUp>
void climb_convolution(SetUp set_up, const math::ConvGeometry& geometry, const Floats& weights, const Floats& dense) {
  INFO(text(geometry.input, " to ", geometry.output, ", window ", geometry.kernel));
  const auto input = convert<Bf16>(whole_numbers(Random(1), geometry.input.elements()));
  const auto filter = convert<Bf16>(dense);
  std::vector<Bf16> expected(geometry.output.elements());
  Reference<float, Bf16>::launch(math::Convolve<Bf16, float>{{geometry, math::ConvPass::forward},
                                                             input.data(),
                                                             filter.data(),
                                                             nullptr,
                                                             nullptr,
                                                             Activation::none,
                                                             expected.data()});
  climb([&](Workbench& gpu) { return set_up(gpu, geometry, input, weights); },
        [&](const Workbench& gpu, const auto& job) {
          check_equal(convert<float>(gpu.read(job.output, std::ssize(expected))), convert<float>(expected));
        });
}

TEST_CASE("every rung of the convolution ladder is exact" * needs_device()) {
  // From one step to more than the ring holds, and from one pixel to several tiles each way.
  for (const auto& geometry :
       {conv_geometry(Shape::map(1, {1, 1}, 8), 1, 1, 1), conv_geometry(Shape::map(2, {5, 7}, 40), 67, 1, 1),
        conv_geometry(pyramid(2, {{9, 8}, {1, 3}}, 24), 17, 3, 2), conv_geometry(Shape::map(1, {2, 8}, 8), 8, 5, 3)}) {
    const Floats weights = whole_numbers(Random(2), cuda::filter_size(geometry));
    climb_convolution(ladders::set_up_convolution, geometry, weights, weights);
  }
}

TEST_CASE("every rung of the depthwise ladder is exact" * needs_device()) {
  for (const Shape& shape : {Shape::map(1, {1, 1}, 4), Shape::map(2, {7, 10}, 12), pyramid(2, {{5, 3}, {1, 6}}, 8)}) {
    for (const int window : {3, 5}) {
      // The reference is a dense convolution that joins each channel only to itself.
      const Index taps = Index{window} * window;
      const Floats weights = whole_numbers(Random(2), shape.channels * taps);
      Floats dense(weights.size() * shape.channels);
      for (Index i = 0; i < std::ssize(weights); ++i) dense[i * shape.channels + i / taps] = weights[i];
      for (const int stride : {1, 2}) {
        climb_convolution(ladders::set_up_depthwise, conv_geometry(shape, shape.channels, window, stride), weights,
                          dense);
      }
    }
  }
}

TEST_CASE("a ladder refuses operands that its rungs cannot take" * needs_device()) {
  Workbench gpu{Cuda{}};
  const math::ConvGeometry geometry = conv_geometry(Shape::map(1, {4, 4}, 3), 3, 3, 1);
  CHECK_THROWS_WITH_AS(ladders::set_up_convolution(gpu, geometry, {}, {}), doctest::Contains("multiple of 8"), Error);
  CHECK_THROWS_WITH_AS(ladders::set_up_depthwise(gpu, geometry, {}, {}), doctest::Contains("multiple of 4"), Error);
}

Floats spread_over(double reach, Random random, Index count) {
  Floats values(count);
  for (float& value : values) value = static_cast<float>(random.uniform(-reach, reach));
  return values;
}

TEST_CASE("every rung of the attention ladder is within one rounding to bf16" * needs_device()) {
  for (const Shape& shape :
       {Shape::map(1, {1, 1}, 1), Shape::map(3, {3, 5}, 48), Shape::map(2, {5, 2}, 37), Shape::map(2, {1, 3}, 264)}) {
    INFO(text(shape));
    const Index channels = shape.channels;
    const auto x = convert<Bf16>(spread_over(2, Random(1), shape.elements()));
    const auto logits = convert<Bf16>(spread_over(4, Random(2), shape.batch * channels));
    const Floats w = spread_over(0.5, Random(3), channels);
    std::vector<double> expected(x.size());
    for (Index pixel = 0; pixel < shape.pixels(); ++pixel) {
      double* u = &expected[pixel * channels];
      double logit = 0;
      for (Index c = 0; c < channels; ++c) {
        u[c] = x[pixel * channels + c] * math::sigmoid<double>(logits[shape.position(pixel).image * channels + c]);
        logit += w[c] * u[c];
      }
      for (Index c = 0; c < channels; ++c) u[c] *= math::sigmoid(logit);
    }
    climb([&](Workbench& gpu) { return ladders::set_up_attention(gpu, shape, x, logits, w); },
          [&](const Workbench& gpu, const ladders::Attention& job) {
            const auto near = [](Bf16 y, double wanted) {
              return std::abs(y - wanted) <= (0x1p-8 + 1e-5) * std::abs(wanted);
            };
            CHECK(std::ranges::equal(gpu.read(job.y, shape.elements()), expected, near));
          });
  }
}

TEST_CASE("every rung of the focal loss ladder gives the paper's loss, with the same bits in any order" *
          needs_device()) {
  for (const Shape& shape : {Shape::map(1, {1, 1}, 1), Shape::map(1, {16, 16}, 1), pyramid(2, {{9, 7}, {5, 4}}, 7)}) {
    INFO(text(shape));
    const Floats logits = spread_over(3, Random(1), shape.elements());
    std::vector<math::AnchorTarget> targets(shape.pixels());
    std::vector<int> positives(shape.batch);
    double expected = 0;
    for (Index anchor = 0; anchor < shape.pixels(); ++anchor) {
      // Background, then each class, then ignored, and round again.
      const auto label = static_cast<int>((anchor + 1) % (shape.channels + 2)) - 2;
      targets[anchor].label = label;
      positives[shape.position(anchor).image] += label >= 0 ? 1 : 0;
      for (int c = 0; c < shape.channels && label != math::AnchorTarget::ignored; ++c) {
        const auto score = math::sigmoid<double>(logits[anchor * shape.channels + c]);
        const double p = c == label ? score : 1 - score;
        expected -= (c == label ? 0.25 : 0.75) * (1 - p) * (1 - p) * std::log(p);
      }
    }
    double normalizer = 0;
    for (const int count : positives) normalizer += std::max(count, 1);

    Floats losses;
    climb([&](Workbench& gpu) { return ladders::set_up_focal_loss(gpu, shape, logits, targets); },
          [&](const Workbench& gpu, const ladders::FocalLoss& job) { losses.push_back(gpu.read(job.loss, 1)[0]); });
    const std::size_t runs = losses.size() / ladders::FocalLoss::ladder().size();
    for (std::size_t i = 0; i < losses.size(); ++i) {
      INFO("rung ", std::string(ladders::FocalLoss::ladder()[i / runs].name));
      CHECK(std::abs(losses[i] * normalizer / expected - 1) <= 2e-6);
      CHECK(losses[i] == losses[i / runs * runs]);
    }
  }
}

/// Each object's candidates with their IoUs, and then each anchor's label and object.
Floats decisions(const ladders::Assignment& job, const math::AtssCandidates* candidates,
                 const math::AnchorTarget* targets) {
  Floats all;
  for (Index search = 0; search < job.searches(); ++search) {
    if (!job.objects.filled(search / job.grid.cells.levels)) continue;
    const math::AtssCandidates& found = candidates[search];
    all.insert(all.end(), found.cells, found.cells + std::clamp(found.count, 0, math::AtssCandidates::most));
    all.insert(all.end(), found.ious, found.ious + std::clamp(found.count, 0, math::AtssCandidates::most));
  }
  for (const math::AnchorTarget& target : std::span(targets, job.grid.cells.pixels())) {
    all.insert(all.end(), {static_cast<float>(target.label), static_cast<float>(target.object)});
  }
  return all;
}

TEST_CASE("every rung of the assignment ladder makes the same decisions, ties included" * needs_device()) {
  // The finest level is wider than the shipped window, and the coarsest has fewer than nine cells.
  const auto grid = math::AnchorGrid::of(pyramid(3, {{12, 24}, {6, 12}, {3, 6}, {2, 3}}, 1), 8, {4});
  const std::vector<Extent> photos{{96, 192}, {30, 90}, {96, 192}};
  const std::vector<math::BatchObjects::Counts> counts{{6, 6}, {3, 3}, {0, 0}};
  std::vector<Target> objects{{{48, 16, 80, 48}, 0},    // On an anchor.
                              {{48, 16, 80, 48}, 1},    // The same again, so their IoUs tie.
                              {{100, 28, 140, 60}, 1},  // Between two anchors.
                              {{140, 36, 188, 84}, 0},  // Among four.
                              {{0, 0, 2, 3}, 0},        // In a corner, around no anchor.
                              {{0, 0, 192, 96}, 1},     // The whole photo.
                              {{60, 2, 90, 30}, 0},     // In the second photo, beside its padding.
                              {{3.25F, 1, 40, 28.5F}, 1}, {{20, 4, 52, 28}, 0}};
  objects.resize(18);

  std::vector<math::AtssCandidates> candidates(objects.size() * grid.cells.levels);
  Floats thresholds(objects.size());
  std::vector<math::AnchorTarget> targets(grid.cells.pixels());
  const ladders::Assignment plain{
      grid, {6, objects.data(), counts.data(), photos.data()}, candidates.data(), thresholds.data(), targets.data()};
  Reference<float>::launch(math::FindAtssCandidates{plain.searches(), grid, plain.objects, plain.candidates});
  Reference<float>::launch(plain.find_thresholds());
  Reference<float>::launch(plain.assign_anchors());
  REQUIRE(std::ranges::count_if(targets, &math::AnchorTarget::positive) >= 20);

  climb([&](Workbench& gpu) { return ladders::set_up_assignment(gpu, grid, objects, counts, photos); },
        [&](const Workbench& gpu, const ladders::Assignment& job) {
          check_equal(decisions(plain, gpu.read(job.candidates, job.searches()).data(),
                                gpu.read(job.targets, grid.cells.pixels()).data()),
                      decisions(plain, plain.candidates, plain.targets));
        });
}

}  // namespace
}  // namespace pomona::test
