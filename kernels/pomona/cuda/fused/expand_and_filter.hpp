// The first half of an inverted residual block, and the whole of a narrow one. A block of threads expands 32 channels
// of its tile's inputs into shared memory, and filters them from there.
#pragma once

#include "pomona/cuda/fused/depthwise_tile.hpp"
#include "pomona/cuda/fused/ramp.hpp"
#include "pomona/cuda/stream.hpp"
#include "pomona/math/depthwise.hpp"

namespace pomona::cuda::fused {

template <int Size, int Stride, int threads>
class TileFilter {
 public:
  using Tile = DepthwiseTile<Size, Stride>;

  explicit TileFilter(const math::ExpandAndFilter<Bf16, float>& source)
      : source_(source), grid_(source.depthwise.output.extents[0]), activate_(Ramp::of(source.activation)) {}

  POMONA_HD const Shape& output() const { return source_.depthwise.output; }
  Index tiles() const { return Index{output().batch} * math::DepthwiseTiles::per_image(output().extents[0]); }
  POMONA_DEVICE TileCorner corner(int tile) const { return grid_.corner(tile); }

  /// Fills the tile with the channels from `first` on. It ends with a barrier.
  POMONA_DEVICE void fill(Tile& tile, TileCorner corner, int first) const {
    tile.template copy_filter<threads>(source_.taps, source_.bias, output().channels, first);
    if (source_.expand.weights) {
      const int cells = Tile::cells(corner, output().extents[0]);
#pragma unroll 1
      for (int cell = warp_index() * WarpProduct::pixels; cell < cells; cell += threads) {
        expand(tile, corner, first, cell);
      }
    } else {
      tile.template copy_map<threads>(source_.x, source_.depthwise, corner, first);
    }
    commit_copies();
    wait_for_copies<0>();
    sync_block();
  }

  POMONA_DEVICE void filter(Tile& tile, int band, Quad (&results)[WarpProduct::rows]) const {
    tile.convolve(band, results);
#pragma unroll
    for (Quad& result : results) result = activate_(result);
  }

 private:
  POMONA_DEVICE void expand(Tile& tile, TileCorner corner, int first, int first_cell) const {
    const Layer& layer = source_.expand;
    // Columns are dealt out so that the members of a group store to adjacent cells.
    const int own_cell = first_cell + 8 * lane_member() + lane_group() / 2 + lane_group() % 2 * 4;
    const auto own = Tile::source(own_cell, corner, source_.depthwise.input.extents[0]);
    int pixels[WarpProduct::rows];
    gather_from_group(own.pixel, pixels);

    WarpProduct product;
    product.start(layer, first);
    product.add_slabs<1>(layer, first, 0, layer.input_slabs(), [&](int row, int channel) {
      return Pairs<8>::load(in_row(source_.x + channel, pixels[row], layer.inputs));
    });
    const std::uint32_t in_map = ballot(own.exists) >> 8 * lane_member();
    Bf16* cells = tile.at(lane_group() / 4, first_cell + lane_member()) + lane_group() % 4 * 4;
    product.for_each_result([&](int row, int side, const Quad& sums) {
      const auto expanded = Pairs<4>::rounded(activate_(sums));
      const bool exists = (in_map >> (4 * side + row) & 1) != 0;  // It is the expanded map that is padded.
      (exists ? expanded : Pairs<4>{}).store(cells + Index{8 * row + 4 * side} * band_width);
    });
  }

  math::ExpandAndFilter<Bf16, float> source_;
  TileGrid grid_;
  Ramp activate_;
};

/// A block takes 32 channels of a tile, with a warp for each patch and band.
template <int Size, int Stride>
class FilterAndSqueezeBlock {
 public:
  static constexpr int threads = TilePatch::per_tile * tile_bands * warp_size;
  static constexpr int resident_blocks = 3;
  using Tile = DepthwiseTile<Size, Stride>;

  struct Shared {
    Tile tile;
    alignas(16) float sums[TilePatch::per_tile][Tile::channels];
  };

  static void enqueue(const Stream& stream, const math::FilterAndSqueeze<Bf16, float>& kernel) {
    const int slices = divide_up(kernel.source.depthwise.output.channels, Tile::channels);
    const FilterAndSqueezeBlock block(kernel, slices);
    stream.launch(block.filter_.tiles() * slices, block);
  }

  POMONA_DEVICE void operator()(Shared& shared) const {
    // Neighbouring blocks differ in channels, so they find each other's inputs in the cache.
    const auto [tile, slice] = by_slices_.divide(block_index());
    const TileCorner corner = filter_.corner(tile);
    const int first = slice * Tile::channels;
    filter_.fill(shared.tile, corner, first);

    const Shape& shape = filter_.output();
    const int band = warp_index() / TilePatch::per_tile;
    const TilePatch patch(corner, shape, lane_group(), first + Tile::own_channel(band));
    Quad sum(0);
    if (patch.exists() && first + band * band_width < shape.channels) {
      Quad results[WarpProduct::rows];
      filter_.filter(shared.tile, band, results);
#pragma unroll
      for (int row = 0; row < WarpProduct::rows; ++row) {
        if (!patch.has(row)) continue;
        Pairs<4>::rounded(results[row]).store(filtered_ + patch.at(row));
        sum += results[row];
      }
    }
    if (!sums_) return;

    sum = total_over_lanes(sum, 4, warp_size);
    if (lane_group() == 0) Lanes<4>::store(&shared.sums[TilePatch::index()][Tile::own_channel(band)], sum);
    sync_block();
    if (thread_index() >= Tile::channels || first + thread_index() >= shape.channels) return;
    float total = 0;
    for (const auto& of_patch : shared.sums) total += of_patch[thread_index()];
    sums_[Index{tile} * shape.channels + first + thread_index()] = total;
  }

 private:
  FilterAndSqueezeBlock(const math::FilterAndSqueeze<Bf16, float>& kernel, int slices)
      : filter_(kernel.source), by_slices_(slices), filtered_(kernel.filtered), sums_(kernel.sums) {}

  TileFilter<Size, Stride, threads> filter_;
  Divisor by_slices_;
  Bf16* filtered_;
  float* sums_;
};

/// A block takes every channel of a tile in turn, with a warp for each patch, which projects from its own registers.
template <int Stride>
class WholeBlockOnTile {
 public:
  static constexpr int threads = TilePatch::per_tile * warp_size;
  static constexpr int resident_blocks = 4;
  using Shared = DepthwiseTile<3, Stride>;

  static void enqueue(const Stream& stream, const math::WholeBlock<Bf16, float>& kernel) {
    const WholeBlockOnTile block(kernel);
    stream.launch(block.filter_.tiles(), block);
  }

  POMONA_DEVICE void operator()(Shared& tile) const {
    const Layer& layer = projection_.layer;
    const TileCorner corner = filter_.corner(block_index());
    const auto own_patch = [&] {
      return TilePatch(corner, filter_.output().with_channels(layer.outputs), 2 * lane_member(),
                       WarpProduct::own_output());
    };
    WarpProduct product;
    product.start(layer, 0);
    if (projection_.residual) {
      product.add_to_results([&, patch = own_patch()](int row, int side) {
        const Index element = patch.has(row, side) ? patch.at(row) + side * layer.outputs : 0;
        return Pairs<4>::load(projection_.residual + element).widened();
      });
    }
#pragma unroll 1
    for (int slab = 0; slab < layer.input_slabs(); ++slab) {
      const int first = slab * slab_width;
      if (slab > 0) sync_block();
      filter_.fill(tile, corner, first);
      if (!own_patch().exists()) continue;
#pragma unroll 1
      for (int band = 0; band < tile_bands && first + band * band_width < layer.inputs; ++band) {
        Quad results[WarpProduct::rows];
        filter_.filter(tile, band, results);
        Pairs<4> filtered[WarpProduct::rows];
#pragma unroll
        for (int row = 0; row < WarpProduct::rows; ++row) filtered[row] = Pairs<4>::rounded(results[row]);
        product.add(filtered, layer.weights + SlabOrder::offset(layer, WarpProduct::own_output(),
                                                                first + Shared::own_channel(band)));
      }
    }

    product.for_each_result([&, patch = own_patch()](int row, int side, const Quad& sums) {
      if (patch.has(row, side)) Pairs<4>::rounded(sums).store(projection_.y + patch.at(row) + side * layer.outputs);
    });
  }

 private:
  explicit WholeBlockOnTile(const math::WholeBlock<Bf16, float>& kernel)
      : filter_(kernel.source), projection_(kernel.projection) {}

  TileFilter<3, Stride, threads> filter_;
  math::Projection<Bf16, float> projection_;
};

template <class Real>
void enqueue(const Stream& stream, const math::FilterAndSqueeze<Bf16, Real>& kernel) {
  math::with_depthwise_window(kernel.source.depthwise, [&]<int Size, int Stride> {
    FilterAndSqueezeBlock<Size, Stride>::enqueue(stream, kernel);
  });
}

template <class Real>
void enqueue(const Stream& stream, const math::WholeBlock<Bf16, Real>& kernel) {
  math::with_depthwise_window(kernel.source.depthwise, [&]<int Size, int Stride> {
    if constexpr (Size == 3) WholeBlockOnTile<Stride>::enqueue(stream, kernel);
  });
}

}  // namespace pomona::cuda::fused
