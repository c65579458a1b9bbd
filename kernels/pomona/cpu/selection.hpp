// Top-k and greedy non-maximum suppression on the host.
#pragma once

#include <algorithm>
#include <vector>

#include "pomona/math/selection.hpp"

namespace pomona::cpu {

template <class Real>
void top_k(const math::TopK<Real>& kernel) {
  const Shape& shape = kernel.shape;
  thread_local std::vector<int> passed;
  for (int plane = 0; plane < shape.planes(); ++plane) {
    const int level = plane / shape.batch;
    const Real* scores = kernel.scores + shape.pixel({level, plane % shape.batch, 0, 0}) * shape.channels;
    const auto length = static_cast<int>(shape.extents[level].area() * shape.channels);
    passed.clear();
    // So that no later run allocates, however many pass.
    passed.reserve(length);
    for (int i = 0; i < length; ++i) {
      if (scores[i] > kernel.threshold) passed.push_back(i);
    }
    int* best = kernel.indices + Index{plane} * kernel.capacity;
    const auto better = [&](int a, int b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; };
    const int* end = std::partial_sort_copy(passed.begin(), passed.end(), best, best + kernel.capacity, better);
    kernel.counts[plane] = static_cast<int>(end - best);
  }
}

inline void nms(const math::Nms& kernel) {
  for (Index image = 0; image < kernel.images; ++image) {
    const Index first = image * kernel.capacity;
    Detection* kept = kernel.kept + image * kernel.most_kept;
    int count = 0;
    for (int rank = 0; rank < kernel.counts[image] && count < kernel.most_kept; ++rank) {
      const Detection& next = kernel.candidates[first + kernel.order[first + rank]];
      const auto covers = [&](const Detection& better) { return math::suppresses(better, next, kernel.iou_threshold); };
      if (std::none_of(kept, kept + count, covers)) kept[count++] = next;
    }
    kernel.kept_counts[image] = count;
  }
}

}  // namespace pomona::cpu
