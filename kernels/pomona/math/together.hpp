// Several functors in one launch, for a device on which a launch costs more than a small kernel does.
#pragma once

#include "pomona/math/traversal.hpp"

namespace pomona::math {

template <class... Parts>
struct List {};

template <class First, class... Rest>
struct List<First, Rest...> {
  First first;
  List<Rest...> rest;
};

inline List<> make_list() { return {}; }

template <class First, class... Rest>
List<First, Rest...> make_list(const First& first, const Rest&... rest) {
  return {first, make_list(rest...)};
}

/// Each counter has a cache line to itself, so that waiting on one does not slow the others.
struct TurnCounters {
  alignas(128) int started;
  alignas(128) int finished;
  alignas(128) int allowed;
};

/// Functors that run one after another. The counters are zeros before and after.
template <class... Kernels>
struct InTurn {
  List<Kernels...> kernels;
  TurnCounters* counters;
};

/// Independent functors of one type, in device memory. Their items, or groups, are numbered in one sequence.
template <class Kernel>
struct KernelTable {
  struct Entry {
    Index first;
    Kernel kernel;
  };

  const Entry* entries;
  int size;

  POMONA_HD const Entry& holding(Index i) const {
    int low = 0;
    for (int left = size; left > 1; left -= left / 2) low += entries[low + left / 2].first <= i ? left / 2 : 0;
    return entries[low];
  }
};

template <class Kernel, Traversal = Kernel::traversal>
struct Many;

template <class Kernel>
struct Many<Kernel, Traversal::items> {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  KernelTable<Kernel> table;

  static Index size_of(const Kernel& kernel) { return kernel.count; }

  POMONA_HD void operator()(Index i) const {
    const auto& entry = table.holding(i);
    entry.kernel(i - entry.first);
  }
};

template <class Kernel>
struct Many<Kernel, Traversal::sum_over_groups> {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = Kernel::terms;
  static constexpr bool short_groups = true;
  Index groups;
  KernelTable<Kernel> table;

  static Index size_of(const Kernel& kernel) { return kernel.groups; }

  POMONA_HD int length(int group) const {
    const auto& entry = table.holding(group);
    return entry.kernel.length(static_cast<int>(group - entry.first));
  }
  template <class Real>
  POMONA_HD void operator()(int group, int i, Real* sums) const {
    const auto& entry = table.holding(group);
    entry.kernel(static_cast<int>(group - entry.first), i, sums);
  }
  template <class Real>
  POMONA_HD void finish(int group, const Real* totals) const {
    const auto& entry = table.holding(group);
    entry.kernel.finish(static_cast<int>(group - entry.first), totals);
  }
};

}  // namespace pomona::math
