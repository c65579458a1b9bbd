// The five traversals of math/traversal.hpp. Every sum is taken in an order that the shape alone decides.
//
// Each is a Loop: `over(kernel)` cuts the work into `blocks`, and the call operator does one of them.
#pragma once

#include <algorithm>
#include <bit>
#include <tuple>

#include "pomona/cuda/lanes.hpp"
#include "pomona/cuda/stream.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::cuda {

inline constexpr int loop_threads = 256;

struct NothingShared {};

template <int count>
POMONA_DEVICE math::At<Lanes<count>> place(const Shape& shape, Index pixel, int channel) {
  return {shape.position(pixel), pixel, channel, shape.channels};
}

/// Totals `sums` over each team of `team` adjacent threads, into the team's first thread. `team` is a power of two.
/// Whole warps must call this, and the whole block if a team spans warps.
template <int terms, int warps>
POMONA_DEVICE void total_over_team(float (&sums)[terms], int team, float (&warp_totals)[warps][terms]) {
  for (int distance = 1; distance < team && distance < warp_size; distance *= 2) {
#pragma unroll
    for (float& sum : sums) sum += shuffle_xor(sum, distance);
  }
  if (team <= warp_size) return;
  const int warp = thread_index() / warp_size;
  if (thread_index() % warp_size == 0) {
#pragma unroll
    for (int term = 0; term < terms; ++term) warp_totals[warp][term] = sums[term];
  }
  sync_block();
  if (thread_index() % team != 0) return;
  for (int other = warp + 1; other < warp + team / warp_size; ++other) {
#pragma unroll
    for (int term = 0; term < terms; ++term) sums[term] += warp_totals[other][term];
  }
}

template <class Kernel>
struct EachItem {
  static constexpr int threads = loop_threads;
  using Shared = NothingShared;

  Kernel kernel;
  Index blocks;

  static EachItem over(const Kernel& kernel) { return {kernel, divide_up<Index>(kernel.count, threads)}; }

  POMONA_DEVICE void operator()(int block, Shared& /*shared*/) const {
    const Index i = Index{block} * threads + thread_index();
    if (i < kernel.count) kernel(i);
  }
};

template <class Kernel, int lanes>
struct EachPixel {
  static constexpr int threads = loop_threads;
  using Shared = NothingShared;

  Kernel kernel;
  Index blocks;
  Index places;

  static EachPixel over(const Kernel& kernel) {
    const Index count = kernel.shape.elements() / lanes;
    return {kernel, divide_up<Index>(count, threads), count};
  }

  POMONA_DEVICE void operator()(int block, Shared& /*shared*/) const {
    const Index i = Index{block} * threads + thread_index();
    const int per_pixel = kernel.shape.channels / lanes;
    if (i < places) kernel(place<lanes>(kernel.shape, i / per_pixel, static_cast<int>(i % per_pixel) * lanes));
  }
};

/// A block takes one chunk and one band of channels. Its threads form rows across the band, and the rows take turns
/// at the chunk's pixels.
template <class Kernel, int lanes>
struct SumOverPixels {
  static constexpr int threads = loop_threads;
  static constexpr int most_across = std::min(warp_size, 64 / lanes);  // One cache line of bf16.

  struct Shared {
    alignas(16) float sums[Kernel::terms][threads * lanes];
  };

  Kernel kernel;
  Index blocks;
  int bands;
  int across;

  static SumOverPixels over(const Kernel& kernel) {
    const int per_pixel = kernel.shape.channels / lanes;
    const int count = divide_up(per_pixel, most_across);
    return {kernel, Index{math::Chunk::count(kernel.shape)} * count, count, divide_up(per_pixel, std::max(count, 1))};
  }

  POMONA_DEVICE void operator()(int block, Shared& shared) const {
    const int channels = kernel.shape.channels;
    const int index = block / bands;
    const auto chunk = math::Chunk::at(kernel.shape, index);
    const int width = across * lanes;
    const int first_channel = block % bands * width;
    const int rows = math::at_most(threads / across, chunk.pixels);
    const int row = thread_index() / across;
    const int channel = first_channel + thread_index() % across * lanes;
    if (row < rows && channel < channels) {
      typename Lanes<lanes>::Value sums[Kernel::terms] = {};
      for (int i = row; i < chunk.pixels; i += rows) {
        kernel(place<lanes>(kernel.shape, chunk.first_pixel + i, channel), sums);
      }
#pragma unroll
      for (int term = 0; term < Kernel::terms; ++term) {
        Lanes<lanes>::store(&shared.sums[term][thread_index() * lanes], sums[term]);
      }
    }
    sync_block();
    for (int i = thread_index(); i < Kernel::terms * width; i += threads) {
      const int term = i / width;
      const int column = i % width;
      if (first_channel + column >= channels) continue;
      float total = 0;
      for (int other = 0; other < rows; ++other) total += shared.sums[term][other * width + column];
      kernel.partials[(Index{index} * Kernel::terms + term) * channels + first_channel + column] = total;
    }
  }
};

/// Each pixel has a team, from one thread for a few channels to the whole block for thousands.
template <class Kernel, int lanes>
struct SumOverChannels {
  static constexpr int threads = loop_threads;
  using Shared = float[threads / warp_size][Kernel::terms];

  Kernel kernel;
  Index blocks;
  Index pixels;
  int team;

  static SumOverChannels over(const Kernel& kernel) {
    const auto size = static_cast<int>(std::bit_ceil<unsigned>(std::min(kernel.shape.channels / lanes, threads)));
    const Index count = kernel.shape.pixels();
    return {kernel, divide_up<Index>(count, threads / size), count, size};
  }

  POMONA_DEVICE void operator()(int block, Shared& shared) const {
    const Index pixel = Index{block} * (threads / team) + thread_index() / team;
    const int member = thread_index() % team;
    typename Lanes<lanes>::Value sums[Kernel::terms] = {};
    for (int channel = member * lanes; pixel < pixels && channel < kernel.shape.channels; channel += team * lanes) {
      kernel(place<lanes>(kernel.shape, pixel, channel), sums);
    }
    float totals[Kernel::terms];
#pragma unroll
    for (int term = 0; term < Kernel::terms; ++term) totals[term] = Lanes<lanes>::sum(sums[term]);
    total_over_team(totals, team, shared);
    if (pixel < pixels && member == 0) kernel.finish(pixel, totals);
  }
};

/// Each group has a block, since its length may be known only on the device, or a warp if the functor has
/// `short_groups`.
template <class Kernel>
struct SumOverGroups {
  static constexpr int threads = loop_threads;
  static constexpr int most_team = requires { Kernel::short_groups; } ? warp_size : threads;
  using Shared = float[threads / warp_size][Kernel::terms];

  Kernel kernel;
  Index blocks;

  static SumOverGroups over(const Kernel& kernel) {
    return {kernel, divide_up<Index>(kernel.groups, threads / most_team)};
  }

  POMONA_DEVICE void operator()(int block, Shared& shared) const {
    const int group = block * (threads / most_team) + thread_index() / most_team;
    const int member = thread_index() % most_team;
    if (group >= kernel.groups) return;
    const auto length = static_cast<int>(kernel.length(group));
    if (length <= warp_size && member >= warp_size) return;
    int team = length <= warp_size ? 1 : most_team;
    while (team < length && team < warp_size) team *= 2;
    float sums[Kernel::terms] = {};
    for (int i = member; i < length; i += most_team) kernel(group, i, sums);
    total_over_team(sums, team, shared);
    if (member == 0) kernel.finish(group, sums);
  }
};

/// Eight lanes make a 16-byte access of bf16. Fewer keep a thread's sums in registers, and a block's in 50 KiB.
template <class Kernel>
constexpr int widest_lanes() {
  constexpr int most_sums = 50;
  int lanes = 8;
  if constexpr (requires { Kernel::most_lanes; }) lanes = std::min(lanes, Kernel::most_lanes);
  if constexpr (requires { Kernel::terms; }) lanes = std::clamp(most_sums / Kernel::terms, 1, lanes);
  return static_cast<int>(std::bit_floor<unsigned>(lanes));
}

template <class Kernel>
concept Functor = requires { Kernel::traversal; };

template <class Kernel>
bool fits_wide_lanes(const Kernel& kernel) {
  using math::Traversal;
  bool aligned = true;
  if constexpr (Kernel::traversal != Traversal::items && Kernel::traversal != Traversal::sum_over_groups) {
    aligned = kernel.shape.channels % widest_lanes<Kernel>() == 0;
  }
  if constexpr (requires { kernel.slice; }) aligned = aligned && kernel.slice.aligned_to(widest_lanes<Kernel>());
  return aligned;
}

/// Only two widths are compiled for each functor, to keep builds short.
template <class Kernel, bool wide, int lanes = wide ? widest_lanes<Kernel>() : 1>
using LoopFor =
    std::tuple_element_t<static_cast<std::size_t>(Kernel::traversal),
                         std::tuple<EachItem<Kernel>, EachPixel<Kernel, lanes>, SumOverPixels<Kernel, lanes>,
                                    SumOverChannels<Kernel, lanes>, SumOverGroups<Kernel>>>;

/// A launch of one loop.
template <class Loop>
struct Alone {
  static constexpr int threads = loop_threads;
  using Shared = typename Loop::Shared;

  Loop loop;

  POMONA_DEVICE void operator()(Shared& shared) const { loop(block_index(), shared); }
};

template <Functor Kernel>
void enqueue(const Stream& stream, const Kernel& kernel) {
  const auto launch = [&]<class Loop>(const Loop& loop) { stream.launch(loop.blocks, Alone<Loop>{loop}); };
  fits_wide_lanes(kernel) ? launch(LoopFor<Kernel, true>::over(kernel)) : launch(LoopFor<Kernel, false>::over(kernel));
}

}  // namespace pomona::cuda
