// Running steps side by side, and merging their launches, never reorders two accesses that conflict.
#include "pomona/graph/branches.hpp"

#include <doctest/doctest.h>

#include "pomona/graph/launch_pool.hpp"

namespace pomona::test {
namespace {

using Log = std::vector<int>;

Accesses random_accesses(Random& random) {
  Accesses accesses;
  for (int i = random.below(4); i > 0; --i) accesses.add(random.below(12), random.below(3) == 0);
  return accesses;
}

TEST_CASE("a step follows every earlier one that it conflicts with, and waits for no more than it must") {
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<Step<Log>> steps(30);
    for (Step<Log>& step : steps) step.accesses = random_accesses(random);
    const StepOrder order = order_steps(steps, std::equal_to<int>());
    int faults = 0;
    for (int later = 0; later < 30; ++later) {
      const std::vector<int>& waits = order.waits_for[later];
      for (int earlier = 0; earlier < later; ++earlier) {
        const bool conflict = steps[later].accesses.conflict(steps[earlier].accesses, std::equal_to<int>());
        const bool implied =
            std::ranges::any_of(waits, [&](int via) { return via > earlier && order.follows[via][earlier]; });
        faults += (std::ranges::count(waits, earlier) == 1) != (conflict && !implied) ? 1 : 0;
        faults += (order.follows[later][earlier] != 0) != (conflict || implied) ? 1 : 0;
      }
    }
    CHECK(faults == 0);
  }
}

TEST_CASE("two chains from one block get memory of their own") {
  std::vector<Step<Log>> steps(4);
  std::vector<Lifetime> blocks(5, {256});
  constexpr int inputs[] = {0, 1, 0, 3};
  for (int step = 0; step < 4; ++step) {
    for (const int block : {inputs[step], step + 1}) {
      steps[step].accesses.add(block, block > step);
      blocks[block].include(step);
    }
  }
  CHECK_FALSE(blocks[1].overlaps(blocks[4]));
  reserve_for_branches(steps, blocks, 4);
  CHECK(blocks[1].overlaps(blocks[4]));
}

TEST_CASE("a pool runs conflicting tasks in order") {
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    LaunchPool<Log> pool;
    std::vector<Accesses> tasks(30);
    for (int task = 0; task < 30; ++task) {
      pool.begin_task();
      for (const auto& [resource, written] : tasks[task] = random_accesses(random)) pool.touch(resource, written);
      for (int i = random.below(3); i >= 0; --i) pool.add_alone([task](Log& log) { log.push_back(task); });
    }
    Log log;
    for (const auto& launch : pool.launches(&log)) launch(log);
    int faults = 0;
    for (std::size_t a = 0; a < log.size(); ++a) {
      for (std::size_t b = a + 1; b < log.size(); ++b) {
        faults += log[a] > log[b] && tasks[log[a]].conflict(tasks[log[b]], std::equal_to<int>()) ? 1 : 0;
      }
    }
    CHECK(faults == 0);
    CHECK_FALSE(std::ranges::is_sorted(log));
  }
}

}  // namespace
}  // namespace pomona::test
