// Packs blocks with known lifetimes into one arena: largest first, each at the lowest offset that is free for its whole
// life.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <numeric>
#include <vector>

#include "pomona/core/portable.hpp"

namespace pomona {

struct Lifetime {
  std::size_t bytes = 0;
  int first_step = INT_MAX;
  int last_step = INT_MIN;

  bool used() const { return first_step <= last_step; }
  bool overlaps(const Lifetime& other) const { return first_step <= other.last_step && other.first_step <= last_step; }

  void include(int step) {
    first_step = std::min(first_step, step);
    last_step = std::max(last_step, step);
  }
};

struct MemoryPlan {
  static constexpr std::size_t alignment = 256;

  std::vector<std::size_t> offsets;
  std::size_t bytes = 0;
};

inline MemoryPlan plan_memory(const std::vector<Lifetime>& blocks) {
  std::vector<std::size_t> by_size(blocks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater(), [&](std::size_t block) { return blocks[block].bytes; });

  MemoryPlan plan{std::vector<std::size_t>(blocks.size())};
  const auto start = [&](std::size_t block) { return plan.offsets[block]; };
  const auto end = [&](std::size_t block) { return start(block) + round_up(blocks[block].bytes, plan.alignment); };
  std::vector<std::size_t> by_offset;
  for (const std::size_t block : by_size) {
    if (!blocks[block].used()) continue;
    for (const std::size_t placed : by_offset) {
      if (start(placed) >= end(block)) break;
      if (blocks[placed].overlaps(blocks[block])) plan.offsets[block] = std::max(start(block), end(placed));
    }
    by_offset.insert(std::ranges::upper_bound(by_offset, start(block), {}, start), block);
    plan.bytes = std::max(plan.bytes, end(block));
  }
  return plan;
}

}  // namespace pomona
