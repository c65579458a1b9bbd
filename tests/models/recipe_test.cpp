// Learning-rate schedules, and the order of photos.
#include "pomona/train/recipe.hpp"

#include <doctest/doctest.h>

#include "pomona/train/photo_order.hpp"

namespace pomona::test {
namespace {

TEST_CASE("the paper's recipe is mmdetection's 1x schedule") {
  const Recipe paper = Recipe::apple_paper({});
  constexpr Index epoch = 1560;
  const Index total = paper.total_steps(3119);
  CHECK(total == 12 * epoch);
  const std::pair<Index, double> rates[] = {{0, 1e-5},         {250, 0.01 * (0.001 + 0.999 * 250 / 499)},
                                            {499, 0.01},       {8 * epoch - 1, 0.01},
                                            {8 * epoch, 1e-3}, {11 * epoch - 1, 1e-3},
                                            {11 * epoch, 1e-4}};
  for (const auto& rate : rates) CHECK(std::abs(paper.rate_at(rate.first, total) / rate.second - 1) <= 1e-12);
}

TEST_CASE("the plain recipe warms up for 100 steps under a cosine") {
  for (const int step : {0, 49, 99, 100, 750, 1499}) {
    const double expected =
        1e-3 * std::min(1.0, (step + 1) / 100.0) * (1 + std::cos(std::numbers::pi * step / 1500)) / 2;
    CHECK(std::abs(Recipe::plain().rate_at(step, 1500) / expected - 1) <= 1e-9);
  }
}

TEST_CASE("a large model gets half the default rate, and a stated rate is kept") {
  Parameters parameters;
  Scope(parameters, "small").parameter("weight", {1000, 1000}, {});
  CHECK(Recipe{}.for_model(parameters).learning_rate == 2e-3);
  Scope(parameters, "large").parameter("weight", {1000, 30'000}, {});
  CHECK(Recipe{}.for_model(parameters).learning_rate == 1e-3);
  CHECK(Recipe{.learning_rate = 5e-3}.for_model(parameters).learning_rate == 5e-3);
}

TEST_CASE("every photo is used about equally, and no batch mixes portrait with landscape") {
  Random random(4);
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<Extent> sizes(1 + random.below(40));
    for (Extent& size : sizes) size = random.chance(0.3) ? Extent{4, 3} : Extent{3, 4};
    const int batch = 1 + random.below(6);
    const std::vector<int> order = photo_order(sizes, batch, 200, random.fork(trial));
    REQUIRE(std::ssize(order) == 200 * batch);
    std::vector<int> uses(sizes.size());
    int mixed = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      ++uses[order[i]];
      mixed += sizes[order[i]] == sizes[order[i - i % batch]] ? 0 : 1;
    }
    CHECK(mixed == 0);
    CHECK(std::ranges::max(uses) - std::ranges::min(uses) <= batch);
  }
}

}  // namespace
}  // namespace pomona::test
