// bf16 channels as tensor cores hold them, two in each register.
#pragma once

#include <cstdint>
#include <cstring>

#include "pomona/cuda/conv/patch.hpp"

namespace pomona::cuda::fused {

using Quad = Vector<4>;

template <class To, class From>
POMONA_DEVICE To same_bits(From from) {
  To to{};
  std::memcpy(&to, &from, sizeof to);
  return to;
}

template <int channels>
struct alignas(2 * channels) Pairs {
  std::uint32_t words[channels / 2];

  /// Zeros unless `exists`.
  POMONA_DEVICE static Pairs load(const Bf16* from, bool exists = true) {
    return exists ? load_aligned<Pairs>(from) : Pairs{};
  }

  POMONA_DEVICE static Pairs rounded(const Vector<channels>& values) {
    Pairs pairs;
#pragma unroll
    for (int i = 0; i < channels / 2; ++i) pairs.words[i] = round_pair(values.lanes[2 * i], values.lanes[2 * i + 1]);
    return pairs;
  }

  POMONA_DEVICE Vector<channels> widened() const {
    return each_lane<Vector<channels>>(
        [&](int i) { return same_bits<float>(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xffff0000U); });
  }

  POMONA_DEVICE void store(Bf16* to) const { store_aligned(to, *this); }

  /// For a math::At that only reads. Widening whole words saves an instruction for each pair.
  struct Lanes {
    using Value = Vector<channels>;
    POMONA_DEVICE static Value load(const Bf16* from) { return Pairs::load(from).widened(); }
  };
};

using cuda::in_row;

/// For a map that is written.
POMONA_DEVICE Bf16* in_row(Bf16* first, std::uint32_t row, std::uint32_t channels) {
  return const_cast<Bf16*>(in_row(static_cast<const Bf16*>(first), row, channels));
}

// A warp is eight groups of four lanes.
POMONA_DEVICE int warp_index() { return thread_index() >> 5; }
POMONA_DEVICE int lane_group() { return thread_index() >> 2 & 7; }
POMONA_DEVICE int lane_member() { return thread_index() & 3; }

/// The value of each member of this lane's group.
POMONA_DEVICE void gather_from_group(int own, int (&values)[4]) {
  values[0] = own;
#pragma unroll
  for (int distance = 1; distance < 4; distance *= 2) {
#pragma unroll
    for (int i = 0; i < distance; ++i) {
      const int other = same_bits<int>(shuffle_xor(same_bits<float>(values[i]), distance));
      const bool second = (lane_member() & distance) != 0;
      values[i + distance] = second ? values[i] : other;
      values[i] = second ? other : values[i];
    }
  }
}

/// Totals a number, or each of a Vector's, over the lanes whose numbers differ in the bits from `least` up to `limit`.
POMONA_DEVICE float total_over_lanes(float sum, int least, int limit) {
#pragma unroll
  for (int distance = least; distance < limit; distance *= 2) sum += shuffle_xor(sum, distance);
  return sum;
}

template <int count>
POMONA_DEVICE Vector<count> total_over_lanes(Vector<count> sums, int least, int limit) {
#pragma unroll
  for (float& sum : sums.lanes) sum = total_over_lanes(sum, least, limit);
  return sums;
}

}  // namespace pomona::cuda::fused
