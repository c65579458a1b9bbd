// Reading patches straight from a map, which is what makes the matrix product implicit.
#pragma once

#include <cstdint>
#include <type_traits>

#include "pomona/core/bf16.hpp"
#include "pomona/core/shape.hpp"
#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/conv/packing.hpp"
#include "pomona/cuda/lanes.hpp"

namespace pomona::cuda {

using Piece = Packet<Bf16, piece_size>;

/// Whether an operand's contiguous lines run along the sum, as channels do in a forward pass, or across it, as they do
/// in the filter gradient's sum over pixels.
enum class Lines { along_sum, across_sum };

/// Where an operand's element is read from. Padding does not exist, and reads as zero.
struct Location {
  const Bf16* address;
  bool exists;
};

/// `first + row * channels`, spelt so that it compiles to one widening multiply-add.
template <class T>
POMONA_DEVICE T* in_row(T* first, std::uint32_t row, std::uint32_t channels) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  const auto row_bytes = static_cast<std::uint32_t>(channels * sizeof(T));
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(first) + std::uint64_t{row} * row_bytes);
}

/// Fills a piece of shared memory whose element i lies at locate(i), asynchronously if they are `contiguous`.
template <class Locate>
POMONA_DEVICE void fill_piece(Piece* piece, bool contiguous, Locate locate) {
  if (contiguous) {
    const Location first = locate(0);
    copy_async(piece, first.address, first.exists);
  } else {
    store_aligned(piece, each_lane<Piece>([&](int i) {
                    const Location element = locate(i);
                    return element.exists ? *element.address : Bf16{};
                  }));
  }
}

/// The top left of a patch, which may lie in the padding. `pixel` counts from the start of the whole tensor.
struct Corner {
  int pixel, y, x;
};

struct Tap {
  int y, x, channel;
};

/// Numbers a patch's elements by row, column and channel.
class Patch {
 public:
  Patch() = default;
  Patch(int height, int width, int channels)
      : size_(height * width * channels), channels_(channels), by_channels_(channels), by_width_(width) {}

  POMONA_HD int size() const { return size_; }
  POMONA_HD int channels() const { return channels_; }

  POMONA_HD Tap tap(int element) const {
    const auto [place, channel] = by_channels_.divide(element);
    const auto [y, x] = by_width_.divide(place);
    return {y, x, channel};
  }

  POMONA_DEVICE Location locate(const Bf16* map, Extent extent, Corner corner, int element) const {
    const Tap offset = tap(element);
    const bool exists =
        all(element < size_, within(corner.y + offset.y, extent.height), within(corner.x + offset.x, extent.width));
    const int pixel = exists ? corner.pixel + (offset.y * extent.width + offset.x) : 0;
    return {in_row(map + offset.channel, pixel, channels_), exists};
  }

 private:
  // These two leave no branch in a main loop.
  POMONA_DEVICE static bool all(bool a, bool b, bool c) { return a && b && c; }
  POMONA_DEVICE static bool within(int i, int side) { return static_cast<unsigned>(i) < static_cast<unsigned>(side); }

  int size_ = 0;
  int channels_ = 0;
  Divisor by_channels_;
  Divisor by_width_;
};

}  // namespace pomona::cuda
