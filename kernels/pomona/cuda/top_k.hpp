// Top-k with one block for each plane and no workspace.
//
// A score and its index make one 64-bit key, so no two keys are equal. The best keys are sorted in shared memory, a
// batch at a time. When few scores pass the threshold the plane is read once; otherwise a radix search finds where each
// batch ends.
#pragma once

#include <cstdint>
#include <cstring>

#include "pomona/cuda/stream.hpp"
#include "pomona/math/selection.hpp"

namespace pomona::cuda {

template <class Score>
struct TopKBlock {
  static_assert(sizeof(Score) == sizeof(std::uint32_t));
  using Key = std::uint64_t;

  static constexpr int threads = 1024;
  static constexpr int batch = 4096;
  static constexpr int digit_bits = 8;
  static constexpr int digits = 1 << digit_bits;

  struct Shared {
    Key keys[batch];
    int histogram[digits];
    int collected;
  };

  math::TopK<Score> kernel;

  POMONA_DEVICE void operator()(Shared& shared) const {
    Key ceiling = ~Key{0};
    const int passed = collect(shared, 0, ceiling);
    const int total = math::at_most(passed, kernel.capacity);
    int* best = kernel.indices + Index{block_index()} * kernel.capacity;
    for (int done = 0; done < total;) {
      const int found = passed <= batch ? passed : collect(shared, find_floor(shared, ceiling, total - done), ceiling);
      sort_descending(shared.keys, found);
      for (int i = thread_index(); i < found && done + i < total; i += threads) best[done + i] = index(shared.keys[i]);
      ceiling = shared.keys[found - 1];
      done += found;
    }
    if (thread_index() == 0) kernel.counts[block_index()] = total;
  }

 private:
  /// Larger for a higher score, then for a lower index.
  POMONA_DEVICE static Key make_key(Score score, std::uint32_t i) {
    constexpr std::uint32_t sign = 0x80000000U;
    std::uint32_t bits = 0;
    if (score != 0) std::memcpy(&bits, &score, sizeof bits);  // The two zeros tie.
    return Key{(bits & sign) != 0 ? ~bits : bits | sign} << 32 | ~i;
  }

  POMONA_DEVICE static int index(Key key) { return static_cast<int>(~static_cast<std::uint32_t>(key)); }

  /// Shares out the keys from `floor` up to but not including `ceiling` whose scores pass the threshold.
  template <class Visit>
  POMONA_DEVICE void for_each_key(Key floor, Key ceiling, Visit visit) const {
    constexpr std::uint32_t in_flight = 8;  // One multiprocessor reads quickly only with many loads under way.
    const Shape& shape = kernel.shape;
    const int level = block_index() / shape.batch;
    const Score* scores = kernel.scores + shape.pixel({level, block_index() % shape.batch, 0, 0}) * shape.channels;
    const auto length = static_cast<std::uint32_t>(shape.extents[level].area() * shape.channels);
    for (std::uint32_t first = thread_index(); first < length; first += in_flight * threads) {
      Score loaded[in_flight];
#pragma unroll
      for (std::uint32_t j = 0; j < in_flight; ++j) {
        const std::uint32_t i = first + j * threads;
        loaded[j] = i < length ? scores[i] : kernel.threshold;
      }
#pragma unroll
      for (std::uint32_t j = 0; j < in_flight; ++j) {
        const Key key = make_key(loaded[j], first + j * threads);
        if (loaded[j] > kernel.threshold && key >= floor && key < ceiling) visit(key);
      }
    }
  }

  /// Counts the keys in a range, and keeps as many as fit, in no particular order.
  POMONA_DEVICE int collect(Shared& shared, Key floor, Key ceiling) const {
    if (thread_index() == 0) shared.collected = 0;
    sync_block();
    for_each_key(floor, ceiling, [&](Key key) {
      const int slot = increment(&shared.collected);
      if (slot < batch) shared.keys[slot] = key;
    });
    sync_block();
    return shared.collected;
  }

  /// A floor with at most a batch of keys between it and `ceiling`, yet all that are `wanted` or half a batch.
  POMONA_DEVICE Key find_floor(Shared& shared, Key ceiling, int wanted) const {
    Key floor = 0;
    int above = 0;
    for (int shift = 64 - digit_bits;; shift -= digit_bits) {
      if (thread_index() < digits) shared.histogram[thread_index()] = 0;
      sync_block();
      for_each_key(floor, ceiling, [&](Key key) { increment(&shared.histogram[(key >> shift) % digits]); });
      sync_block();
      int digit = digits - 1;
      while (digit >= 0 && above + shared.histogram[digit] <= batch) above += shared.histogram[digit--];
      sync_block();
      const Key lowest_taken = floor + (static_cast<Key>(digit + 1) << shift);
      if (above >= math::at_most(wanted, batch / 2)) return lowest_taken;
      // The next digit holds more keys than fit, so look inside it.
      floor += static_cast<Key>(digit) << shift;
      if (digit < digits - 1) ceiling = math::at_most(ceiling, lowest_taken);
    }
  }

  /// A bitonic network in which every exchange points the same way, so that `count` need not be a power of two.
  POMONA_DEVICE static void sort_descending(Key* keys, int count) {
    for (int run = 1; run < count; run *= 2) {
      for (int gap = run; gap > 0; gap /= 2) {
        for (int pair = thread_index(); pair < count; pair += threads) {
          const int first = 2 * pair - (pair & (gap - 1));
          const int second = first ^ (gap == run ? 2 * gap - 1 : gap);
          if (second >= count || keys[first] > keys[second]) continue;
          const Key larger = keys[second];
          keys[second] = keys[first];
          keys[first] = larger;
        }
        sync_block();
      }
    }
  }
};

template <class Score>
void enqueue(const Stream& stream, const math::TopK<Score>& kernel) {
  stream.launch(kernel.shape.planes(), TopKBlock<Score>{kernel});
}

}  // namespace pomona::cuda
