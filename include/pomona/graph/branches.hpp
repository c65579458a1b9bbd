// Which steps may run side by side, worked out from the memory that they touch.
#pragma once

#include <vector>

#include "pomona/graph/memory_plan.hpp"
#include "pomona/graph/step.hpp"

namespace pomona {

struct StepOrder {
  /// For each step, the fewest earlier ones that it must wait for.
  std::vector<std::vector<int>> waits_for;
  /// [later][earlier]: whether one waits for the other, directly or not.
  std::vector<std::vector<char>> follows;
};

/// `same(a, b)` says whether two resources share memory.
template <class Backend>
StepOrder order_steps(const std::vector<Step<Backend>>& steps, const auto& same) {
  StepOrder order;
  for (const Step<Backend>& step : steps) {
    std::vector<char> follows(order.follows.size());
    std::vector<int>& waits_for = order.waits_for.emplace_back();
    for (auto earlier = static_cast<int>(follows.size()); earlier-- > 0;) {
      if (follows[earlier]) continue;
      if (!step.follows_all && !step.accesses.conflict(steps[earlier].accesses, same)) continue;
      waits_for.push_back(earlier);
      follows[earlier] = 1;
      std::ranges::transform(order.follows[earlier], follows, follows.begin(), std::bit_or<char>());
    }
    order.follows.push_back(std::move(follows));
  }
  return order;
}

/// A step that reuses a block must wait for the block's last users, which would put two towers in single file. So a
/// block stays reserved, for up to `most_steps`, against steps that need not wait for those users anyway.
template <class Backend>
void reserve_for_branches(const std::vector<Step<Backend>>& steps, std::vector<Lifetime>& blocks, int most_steps) {
  // Work on a block this large fills a GPU by itself, so holding it would cost much and gain nothing.
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  const StepOrder order = order_steps(steps, std::equal_to<int>());
  const std::vector<Lifetime> own = blocks;
  const auto count = static_cast<int>(steps.size());
  for (int user = 0; user < count; ++user) {
    for (const auto& [block, written] : steps[user].accesses) {
      if (block < 0 || !own[block].used() || own[block].bytes > most_bytes) continue;
      for (int later = user + 1; later < std::min(count, user + 1 + most_steps); ++later) {
        if (!order.follows[later][user]) blocks[block].include(later);
      }
    }
  }
}

}  // namespace pomona
