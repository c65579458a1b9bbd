// Which photos make each batch of a run.
#pragma once

#include <numeric>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/core/random.hpp"
#include "pomona/core/shape.hpp"

namespace pomona {

inline bool is_portrait(Extent size) { return size.width < size.height; }

/// `steps * batch` photo indices. Each epoch is a fresh shuffle. Portrait and landscape photos fill separate batches,
/// which saves padding, and what an epoch leaves over starts the next one's batches.
inline std::vector<int> photo_order(const std::vector<Extent>& sizes, int batch, Index steps, Random random) {
  require(!sizes.empty(), "there are no photos to train on");
  std::vector<int> order;
  std::vector<int> waiting[2];
  std::vector<int> shuffled(sizes.size());
  while (std::ssize(order) < steps * batch) {
    std::iota(shuffled.begin(), shuffled.end(), 0);
    for (int i = static_cast<int>(shuffled.size()) - 1; i > 0; --i)
      std::swap(shuffled[i], shuffled[random.below(i + 1)]);
    for (const int photo : shuffled) {
      std::vector<int>& group = waiting[is_portrait(sizes[photo]) ? 1 : 0];
      group.push_back(photo);
      if (std::ssize(group) < batch) continue;
      order.insert(order.end(), group.begin(), group.end());
      group.clear();
    }
  }
  order.resize(static_cast<std::size_t>(steps * batch));
  return order;
}

}  // namespace pomona
