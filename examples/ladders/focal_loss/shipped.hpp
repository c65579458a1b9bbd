// Idea: the cheapest sum is the one within a thread. Each adds up four terms before it exchanges anything, which leaves
// a quarter of the shuffles, barriers and partial sums.
// Limit: the formula, with its two exponentials and a logarithm for each term.
//
// Read SumLossTerms in pomona/math/anchor_loss.hpp, and SumOverGroups in pomona/cuda/traversals.hpp.
#pragma once

#include "ladders/focal_loss/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::focal_loss {

inline void shipped(Workbench& gpu, const FocalLoss& job) {
  using Sum = math::SumLossTerms<float, math::FocalLoss>;
  const auto groups = static_cast<int>(divide_up(job.terms.count, Sum::group_length));
  auto* partials = gpu.blank<float>(groups);
  gpu.launch(Sum{groups, job.terms, partials});
  gpu.launch(job.total(partials, groups));
}

}  // namespace ladders::focal_loss
