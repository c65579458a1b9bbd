// The loops of math/traversal.hpp on a CPU: threads over pixels, vectors over channels.
//
// Each thread's loop takes the kernel by value and is flattened. The compiler can then keep the kernel's pointers in
// registers, knowing that no store changes them.
#pragma once

#include <algorithm>

#include "pomona/cpu/pixel_runs.hpp"
#include "pomona/cpu/simd.hpp"
#include "pomona/cpu/threads.hpp"

namespace pomona::cpu {

/// The inner loop takes one vector of channels along a run of pixels, so what depends only on the row or the channels
/// stays in registers. The run is short enough that memory is still read nearly in order.
inline int short_run(int channels) { return std::max(2, 1024 / channels); }

template <class Kernel>
[[gnu::flatten]] void visit_items(const Kernel kernel, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) kernel(i);
}

template <class Real, class Kernel>
[[gnu::flatten, gnu::noinline]] void visit_pixels(const Kernel kernel, Index begin, Index end) {
  const int channels = kernel.shape.channels;
  for_each_run(kernel.shape, begin, end, short_run(channels), [&](Position start, Index pixel, int length) {
    for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes /*lanes*/, int channel) {
      math::At<Lanes> at{start, pixel, channel, channels};
      for (int i = 0; i < length; ++i, ++at.x, ++at.pixel) kernel(at);
    });
  });
}

/// Sums and convolutions go forwards. Going the other way, a pass starts with what they left in the caches.
template <class Real, class Kernel>
void visit_pixels_backwards(const Kernel& kernel, Index begin, Index end) {
  const Index piece = divide_up(1 << 18, kernel.shape.channels);
  for (; end > begin; end -= piece) visit_pixels<Real>(kernel, std::max(begin, end - piece), end);
}

template <class Real, class Chunk, class Kernel>
[[gnu::flatten]] void sum_chunk(const Kernel kernel, int index) {
  const int channels = kernel.shape.channels;
  const auto chunk = Chunk::at(kernel.shape, index);
  Real* partials = kernel.partials + Index{index} * Kernel::terms * channels;
  std::fill_n(partials, Kernel::terms * channels, Real(0));
  const Index end = chunk.first_pixel + chunk.pixels;
  for_each_run(kernel.shape, chunk.first_pixel, end, std::max(8, short_run(channels)),
               [&](Position start, Index pixel, int length) {
                 for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes /*lanes*/, int channel) {
                   math::At<Lanes> at{start, pixel, channel, channels};
                   typename Lanes::Value sums[Kernel::terms];
                   POMONA_UNROLL
                   for (int term = 0; term < Kernel::terms; ++term) sums[term] = at.read(partials, term);
                   for (int i = 0; i < length; ++i, ++at.x, ++at.pixel) kernel(at, sums);
                   POMONA_UNROLL
                   for (int term = 0; term < Kernel::terms; ++term) at.write(partials, term, sums[term]);
                 });
               });
}

template <class Real, class Chunk, class Kernel>
void sum_chunks(const Kernel& kernel) {
  parallel_ranges(Chunk::count(kernel.shape), kernel.shape.elements(), [&](Index begin, Index end) {
    for (Index chunk = begin; chunk < end; ++chunk) sum_chunk<Real, Chunk>(kernel, static_cast<int>(chunk));
  });
}

template <class Real, class Kernel>
[[gnu::flatten]] void sum_channels(const Kernel kernel, Index begin, Index end) {
  using Wide = VectorLanes<Real>;
  const int channels = kernel.shape.channels;
  for_each_run(kernel.shape, begin, end, 1, [&](Position at, Index pixel, int /*length*/) {
    typename Wide::Value wide[Kernel::terms];
    std::ranges::fill(wide, typename Wide::Value(0));
    Real totals[Kernel::terms] = {};
    for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes /*lanes*/, int channel) {
      if constexpr (std::is_same_v<Lanes, Wide>) {
        kernel(math::At<Lanes>{at, pixel, channel, channels}, wide);
      } else {
        typename Lanes::Value narrow[Kernel::terms];
        std::ranges::fill(narrow, typename Lanes::Value(0));
        kernel(math::At<Lanes>{at, pixel, channel, channels}, narrow);
        for (int term = 0; term < Kernel::terms; ++term) totals[term] += Lanes::sum(narrow[term]);
      }
    });
    for (int term = 0; term < Kernel::terms; ++term) totals[term] += Wide::sum(wide[term]);
    kernel.finish(pixel, totals);
  });
}

template <class Real, class Kernel>
[[gnu::flatten]] void sum_group(const Kernel kernel, int group) {
  Real sums[Kernel::terms] = {};
  const int length = kernel.length(group);
  for (int i = 0; i < length; ++i) kernel(group, i, sums);
  kernel.finish(group, sums);
}

template <class Real, class Kernel>
void traverse(const Kernel& kernel) {
  using enum math::Traversal;
  if constexpr (Kernel::traversal == items) {
    parallel_ranges(kernel.count, kernel.count, [&](Index begin, Index end) { visit_items(kernel, begin, end); });
  } else if constexpr (Kernel::traversal == pixels) {
    parallel_ranges(kernel.shape.pixels(), kernel.shape.elements(),
                    [&](Index begin, Index end) { visit_pixels_backwards<Real>(kernel, begin, end); });
  } else if constexpr (Kernel::traversal == sum_over_channels) {
    parallel_ranges(kernel.shape.pixels(), kernel.shape.elements(),
                    [&](Index begin, Index end) { sum_channels<Real>(kernel, begin, end); });
  } else if constexpr (Kernel::traversal == sum_over_pixels) {
    sum_chunks<Real, math::Chunk>(kernel);
  } else if (kernel.groups > 0) {
    parallel_ranges(kernel.groups, Index{kernel.groups} * kernel.length(0), [&](Index begin, Index end) {
      for (Index group = begin; group < end; ++group) sum_group<Real>(kernel, static_cast<int>(group));
    });
  }
}

}  // namespace pomona::cpu
