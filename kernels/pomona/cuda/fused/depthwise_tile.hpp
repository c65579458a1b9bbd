// What 32 channels of a depthwise convolution read for one tile of 16 x 8 outputs, in shared memory.
//
// A warp takes one band of 16 channels and a patch of four rows. Each group has a column, and each of its members four
// channels, so a read is 256 contiguous bytes, and the results are already the inputs of a WarpProduct.
#pragma once

#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/fused/warp_product.hpp"
#include "pomona/math/inverted_residual.hpp"

namespace pomona::cuda::fused {

inline constexpr int band_width = 16;
inline constexpr int tile_bands = slab_width / band_width;

/// A tile's first output.
struct TileCorner {
  int image, top, left;
};

class TileGrid {
 public:
  explicit TileGrid(Extent map)
      : by_image_(math::DepthwiseTiles::per_image(map)), by_row_(divide_up(map.width, math::DepthwiseTiles::width)) {}

  POMONA_DEVICE TileCorner corner(int tile) const {
    const auto [image, in_image] = by_image_.divide(tile);
    const auto [row, column] = by_row_.divide(in_image);
    return {image, row * math::DepthwiseTiles::height, column * math::DepthwiseTiles::width};
  }

 private:
  Divisor by_image_, by_row_;
};

/// A warp's four rows of a tile, from one column on.
class TilePatch {
 public:
  static constexpr int per_tile = math::DepthwiseTiles::height / WarpProduct::rows;

  POMONA_DEVICE static int index() { return warp_index() & (per_tile - 1); }

  POMONA_DEVICE TilePatch(TileCorner corner, const Shape& map, int column, int channel)
      : rows_(map.extents[0].height - corner.top - index() * WarpProduct::rows),
        columns_(channel < map.channels ? map.extents[0].width - corner.left - column : 0),
        row_length_(Index{map.extents[0].width} * map.channels),
        first_(((corner.image + 1) * map.extents[0].height - rows_) * row_length_ +
               Index{corner.left + column} * map.channels + channel) {}

  /// Whether the warp has any pixel in the map.
  POMONA_DEVICE bool exists() const { return rows_ > 0; }
  POMONA_DEVICE bool has(int row, int columns_on = 0) const { return row < rows_ && columns_on < columns_; }
  /// The element at this lane's column and channel.
  POMONA_DEVICE Index at(int row) const { return first_ + row * row_length_; }

 private:
  int rows_, columns_;
  Index row_length_, first_;
};

template <int Size, int Stride>
class DepthwiseTile {
  static constexpr int width = (math::DepthwiseTiles::width - 1) * Stride + Size;
  static constexpr int height = (math::DepthwiseTiles::height - 1) * Stride + Size;
  static constexpr int even_columns = (width + 1) / 2;

 public:
  static constexpr int channels = slab_width;
  static constexpr int taps = Size * Size;

  /// The number of cells that the patches in the map read.
  POMONA_DEVICE static int cells(TileCorner corner, Extent output) {
    const int rows = round_up(output.height - corner.top, WarpProduct::rows);
    return ((math::at_most(rows, math::DepthwiseTiles::height) - 1) * Stride + Size) * width;
  }

  struct Source {
    int pixel;  ///< In the padding, a pixel of the same image, so that it can be read with no branch.
    bool exists;
  };

  /// What belongs in a cell. With stride 2, a row's even columns come before its odd ones.
  POMONA_DEVICE static Source source(unsigned cell, TileCorner corner, Extent input) {
    const auto place = static_cast<int>(cell % width);
    const int column = Stride == 1 ? place : 2 * place - (place < even_columns ? 0 : 2 * even_columns - 1);
    const unsigned y = corner.top * Stride - Size / 2 + cell / width;
    const unsigned x = corner.left * Stride - Size / 2 + column;
    const bool exists = y < static_cast<unsigned>(input.height) && x < static_cast<unsigned>(input.width);
    return {corner.image * input.height * input.width + (exists ? static_cast<int>(y * input.width + x) : 0), exists};
  }

  /// The first of the four that this lane filters.
  POMONA_DEVICE static int own_channel(int band) { return band * band_width + 4 * lane_member(); }

  POMONA_DEVICE Bf16* at(int band, int cell) { return bands_[band][cell]; }

  /// Starts copying a map's channels. A band past its last is left unwritten.
  template <int threads>
  POMONA_DEVICE void copy_map(const Bf16* map, const math::ConvGeometry& geometry, TileCorner corner, int first) {
    const int shift = geometry.input.channels - first > band_width ? 2 : 1;
    const int piece = thread_index() & ((1 << shift) - 1);
    const bool real = first + 8 * piece < geometry.input.channels;
    const Bf16* column = real ? map + (first + 8 * piece) : map;
    const int count = cells(corner, geometry.output.extents[0]);
#pragma unroll 1
    for (int cell = thread_index() >> shift; cell < count; cell += threads >> shift) {
      const auto [pixel, exists] = source(cell, corner, geometry.input.extents[0]);
      copy_async(at(piece / 2, cell) + piece % 2 * 8, in_row(column, pixel, geometry.input.channels), exists && real);
    }
  }

  /// Starts copying [tap][channel] weights and their biases.
  template <int threads>
  POMONA_DEVICE void copy_filter(const float* weights, const float* bias, int channels_in_all, int first) {
    constexpr int across = channels / 4;
    const int column = thread_index() % across * 4;
#pragma unroll 1
    for (int tap = thread_index() / across; tap <= taps; tap += threads / across) {
      const float* row = tap < taps ? weights + Index{tap} * channels_in_all : bias;
      const bool exists = first + column < channels_in_all;
      copy_async(&filter_[tap][column], exists ? row + first + column : weights, exists);
    }
  }

  /// This lane's results in its warp's patch.
  POMONA_DEVICE void convolve(int band, Quad (&sums)[WarpProduct::rows]) {
    const int channel = own_channel(band);
#pragma unroll
    for (Quad& sum : sums) sum = Lanes<4>::load(&filter_[taps][channel]);
    const Bf16* first =
        at(band, TilePatch::index() * WarpProduct::rows * Stride * width + lane_group()) + own_channel(0);
#pragma unroll
    for (int x = 0; x < Size; ++x) {
      Quad weights[Size];
#pragma unroll
      for (int y = 0; y < Size; ++y) weights[y] = Lanes<4>::load(&filter_[y * Size + x][channel]);
#pragma unroll
      for (int y = 0; y < (WarpProduct::rows - 1) * Stride + Size; ++y) {
        const int cell = y * width + (Stride == 1 ? x : x % 2 * even_columns + x / 2);
        const Quad value = Pairs<4>::load(first + Index{cell} * band_width).widened();
#pragma unroll
        for (int row = 0; row < WarpProduct::rows; ++row) {
          if (y >= row * Stride && y < row * Stride + Size) sums[row] += value * weights[y - row * Stride];
        }
      }
    }
  }

 private:
  /// Whole products fit, and two more cells put the second band in other banks.
  alignas(16) Bf16 bands_[tile_bands][round_up(width * height, WarpProduct::pixels) + 2][band_width];
  alignas(16) float filter_[taps + 1][channels];
};

}  // namespace pomona::cuda::fused
