// A plan is a list of steps, and each step knows which memory its launches touch.
#pragma once

#include <algorithm>
#include <climits>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pomona/graph/parameters.hpp"

namespace pomona {

/// A device that runs independent launches side by side, and on which each launch is costly: a GPU.
template <class Backend>
concept ConcurrentBackend = Backend::concurrent;

/// Blocks of memory are numbered from 0. Whatever else puts steps in order has a negative number.
class Accesses {
 public:
  /// All processes must communicate in the same order.
  static constexpr int communication = INT_MIN;
  /// A weight's gradient, or a statistic.
  static int of(ParameterId id) { return -1 - static_cast<int>(id); }

  /// Says whether the resource is new.
  bool add(int resource, bool writes) {
    const auto [entry, added] = written_.try_emplace(resource);
    entry->second = entry->second || writes;
    return added;
  }

  /// Whether one writes what the other touches. `same(a, b)` says whether two resources share memory.
  bool conflict(const Accesses& other, const auto& same) const {
    return std::ranges::any_of(written_, [&](const auto& a) {
      return std::ranges::any_of(other.written_,
                                 [&](const auto& b) { return (a.second || b.second) && same(a.first, b.first); });
    });
  }

  auto begin() const { return written_.begin(); }
  auto end() const { return written_.end(); }

 private:
  std::map<int, bool> written_;
};

template <class Backend>
using Launch = std::function<void(Backend&)>;

/// One op's forward or backward work, or an independent part of it.
template <class Backend>
struct Step {
  std::string name;
  Index multiply_adds = 0;
  std::size_t bytes_touched = 0;
  std::vector<Launch<Backend>> launches;
  Accesses accesses;
  bool follows_all = false;

  void run(Backend& backend) const {
    for (const auto& launch : launches) launch(backend);
  }
};

}  // namespace pomona
