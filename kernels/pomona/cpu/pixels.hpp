// math::NormalizePixels on a CPU. The three colours repeat every three vectors, so a row is one run of bytes.
#pragma once

#include "pomona/cpu/simd.hpp"
#include "pomona/cpu/threads.hpp"
#include "pomona/math/pixels.hpp"

namespace pomona::cpu {

template <class T, class Real>
[[gnu::flatten]] void normalize_rows(const math::NormalizePixels<T, Real> kernel, Index begin, Index end) {
  constexpr int period = 3 * vector_lanes<Real>;
  Real means[period], scales[period];
  for (int i = 0; i < period; ++i) means[i] = kernel.mean(i % 3), scales[i] = kernel.scale(i % 3);
  const auto [height, width] = kernel.shape.extents[0];
  for (Index row = begin; row < end; ++row) {
    const Extent photo = kernel.photo_sizes[row / height];
    const int inside = row % height < photo.height ? 3 * std::min(photo.width, width) : 0;
    const std::uint8_t* rgb = kernel.rgb + 3 * row * width;
    T* y = kernel.y + 3 * row * width;
    for (int first = 0; first < inside; first += period) {
      for_each_lanes<Real>(std::min(period, inside - first), [&]<class Lanes>(Lanes /*lanes*/, int i) {
        Lanes::store(y + first + i, (Lanes::load(rgb + first + i) - Lanes::load(means + i)) * Lanes::load(scales + i));
      });
    }
    std::fill(y + inside, y + Index{3} * width, T{});
  }
}

template <class T, std::same_as<float> Real>
void run(const math::NormalizePixels<T, Real>& kernel) {
  parallel_ranges(Index{kernel.shape.batch} * kernel.shape.extents[0].height, kernel.shape.pixels(),
                  [&](Index begin, Index end) { normalize_rows(kernel, begin, end); });
}

}  // namespace pomona::cpu
